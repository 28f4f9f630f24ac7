"""What a method has to work with after pre-training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from bolt_core import NONE, ClusterPrediction, Outcome, TrainingSet
from bolt_core.arrays import Floats, Ints
from bolt_encoders.training.inference import infer
from bolt_encoders.training.options import LEAST_DEV_ROWS
from bolt_encoders.training.tensors import on_device
from bolt_encoders.training.tokens import Tokens
from bolt_encoders.training.trainer import Trainer
from bolt_encoders.training.transformer import TrainableTransformer
from bolt_encoders.vectors import class_means
from bolt_gcd.centroid_method import kmeans
from bolt_gcd.class_count import count_from_features
from bolt_gcd.metrics import ClusterOutcome
from bolt_gcd.published.clustering import Clustering, known_first
from bolt_gcd.published.corruption import Corruption, joined
from bolt_gcd.published.features import ClassHead

# With one row a class, any clustering of dev is right.
_LEAST_DEV_ROWS_A_CLASS = 2


@dataclass(frozen=True, eq=False, kw_only=True)
class Discovery:
    """Rows are numbered with the labelled ones first.

    `network` turns tokens into features, and `classifier` those into the known classes' logits.
    """

    data: TrainingSet
    trainer: Trainer
    tokens: Tokens
    dev_tokens: Tokens
    corruption: Corruption
    transformer: TrainableTransformer
    network: nn.Module
    classifier: ClassHead
    given_count: int | None
    restarts: int

    @cached_property
    def texts(self) -> tuple[str, ...]:
        return self.data.train.texts + self.data.unlabelled

    @cached_property
    def labels(self) -> Ints:
        """Each row's label, or `NONE` for an unlabelled row."""
        return np.concatenate([self.data.train.labels, np.full(len(self.data.unlabelled), NONE)])

    @cached_property
    def count(self) -> int:
        """The number of classes in all."""
        if self.given_count is not None:
            return self.given_count
        most = min(len(set(self.texts)), self.data.most_classes or len(self.texts))
        estimate = count_from_features(self.features(), self.labels, self.trainer.seed, most)
        return max(estimate, self.data.n_known)

    def views(self, *rows: Ints) -> Tokens:
        """The rows with some of their tokens replaced at random."""
        return self.corruption.replaced(self.tokens[np.concatenate(rows)])

    def with_views(self, plain: Ints, viewed: Ints) -> tuple[Tensor, ...]:
        """The features of the rows `plain`, and those of views of the rows `viewed`."""
        batches = self.tokens[plain], self.views(viewed)
        # A GPU mostly waits for launches, so a second pass costs it more than frozen layers do.
        if self.tokens.frozen is not None and self.trainer.device == "cpu":
            return tuple(map(self.network, batches))
        return tuple(self.network(joined(*batches)).split([len(plain), len(viewed)]))

    def neighbour_table(self, neighbours: int) -> Ints:
        """Room for each row's nearest others."""
        return np.full((len(self.texts), min(neighbours, len(self.texts) - 1)), NONE)

    def tensor(self, values: NDArray[Any]) -> Tensor:
        return on_device(values, self.trainer.device)

    def features(self, network: nn.Module | None = None) -> Floats:
        return infer(network or self.network, self.tokens, self.trainer.device)[0]

    def class_means(self) -> Floats:
        labels = self.data.train.labels
        features = infer(self.network, self.tokens[: len(labels)], self.trainer.device)[0]
        return class_means(features, labels, self.data.n_known)

    def cluster(self, features: Floats, earlier: Floats | None = None) -> Clustering:
        """k-means, numbered as `known_first` says."""
        labels = self.data.train.labels
        means = class_means(features[: len(labels)], labels, self.data.n_known)
        return known_first(self.kmeans(features), means, earlier)

    def kmeans(self, features: Floats) -> Clustering:
        return Clustering(*kmeans(features, self.count, self.trainer.seed, self.restarts))

    def dev_clustering(
        self, *metrics: Callable[[ClusterOutcome], float | None], network: nn.Module | None = None
    ) -> Callable[[], float] | None:
        """A stage's `dev_score`: the sum of `metrics` over k-means on dev, if dev can judge."""
        dev, known = self.data.dev, self.data.n_known
        if len(dev) < max(LEAST_DEV_ROWS, _LEAST_DEV_ROWS_A_CLASS * known):
            return None

        def score() -> float:
            features = infer(network or self.network, self.dev_tokens, self.trainer.device)[0]
            clusters = kmeans(features, known, self.trainer.seed, self.restarts)[1]
            outcome = Outcome(dev.labels, known, ClusterPrediction(clusters, clusters))
            return sum(metric(outcome) or 0.0 for metric in metrics)

        return score


class Memory(nn.Module):
    """A stage's `memory`, for arrays and tensors that its hooks overwrite in place."""

    def __init__(self, *arrays: NDArray[Any] | Tensor) -> None:
        super().__init__()
        self._arrays: Sequence[NDArray[Any] | Tensor] = arrays

    def state_dict(self, *_: Any, **__: Any) -> Any:
        return {str(place): torch.as_tensor(array) for place, array in enumerate(self._arrays)}
