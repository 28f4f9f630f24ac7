"""An MLP on frozen vectors, and the four baselines that score its outputs."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar, TypeVar

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor, nn
from torch.nn import functional

from bolt_biencoder.options import BinarySettings, MlpSettings, OpenMlpSettings
from bolt_biencoder.sharing import Trained, trained_once
from bolt_biencoder.thresholds import Scored, ThresholdMethod
from bolt_biencoder.unknown_rows import with_unknown_class
from bolt_core import Labelled, TrainingSet
from bolt_core.arrays import Floats, Ints
from bolt_encoders.training.heads import glorot_linear
from bolt_encoders.training.loop import Stage
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.supervised import Examples, scoring
from bolt_encoders.training.tensors import as_weights, assign, on_device
from bolt_encoders.training.trainer import Trainer, training_key
from bolt_ostc.published.network_method import NetworkMethod, Shape
from bolt_ostc.scorers.logits import entropy, probabilities
from bolt_ostc.scorers.scorer import Outputs

S = TypeVar("S", bound=MlpSettings)

_PLATEAU_EPOCHS, _LEAST_GAIN, _LEAST_RATE = 3, 1e-4, 1e-6


class Mlp(nn.Module):
    """Returns its input as the features: the trust score measures distances there."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.hidden = glorot_linear(width, width)
        self.output = glorot_linear(width, classes)

    def forward(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        return vectors, self.output(self.hidden(vectors).relu())


def balancing_weights(labels: Ints) -> Floats:
    """For each row, N / (C * n), where n of the N rows are of its class."""
    sizes = np.bincount(labels)
    weights: Floats = (len(labels) / (len(sizes) * sizes[labels])).astype(np.float32)
    return weights


def row_losses(logits: Tensor, labels: Tensor, has_sigmoids: bool) -> Tensor:
    if not has_sigmoids:
        return functional.cross_entropy(logits, labels, reduction="none")
    targets = torch.zeros_like(logits).scatter_(1, labels[:, None], 1.0)
    return functional.binary_cross_entropy_with_logits(logits, targets, reduction="none").mean(1)


def plateau_share(losses: Sequence[float], rate: float) -> float:
    """What is left of `rate`, which halves whenever the training loss stops falling."""
    share, lowest, waited = 1.0, np.inf, 0
    for loss in losses:
        lowest, waited = (loss, 0) if loss < lowest - _LEAST_GAIN else (lowest, waited + 1)
        if waited == _PLATEAU_EPOCHS:
            share, waited = share / 2, 0
    return min(1.0, max(share, _LEAST_RATE / rate))


def confidence_score(outputs: Floats, known_classes: int) -> Floats:
    """The out-of-scope class's output if there is one, and else minus the highest output."""
    return outputs[:, -1] if outputs.shape[1] > known_classes else -outputs.max(axis=1)


class MlpMethod(ThresholdMethod[S], NetworkMethod[S, Mlp]):
    """Methods that would train the same MLP share it."""

    has_sigmoids: ClassVar[bool] = False

    known_classes_: int

    @abstractmethod
    def score_outputs(self, outputs: Outputs) -> Floats: ...

    def new_network(self, shape: Shape) -> Mlp:
        return Mlp(shape.width, shape.classes)

    def fit_score(self, data: TrainingSet) -> None:
        self.known_classes_ = data.n_known
        NetworkMethod.fit(self, with_unknown_class(data, self.settings))

    def score(self, texts: Sequence[str]) -> Scored:
        outputs = self.outputs(texts)
        known = outputs.logits[:, : self.known_classes_]
        return Scored(self.score_outputs(outputs), known.argmax(axis=1), known)

    def learn(self, data: TrainingSet, trainer: Trainer) -> None:
        settings = self.settings
        self.encoder.fit(data.train.texts)
        vectors, labels = self.vectors(data.train.texts), data.train.labels
        judged = data.dev if settings.best_checkpoint else Labelled()
        dev = Examples(self.vectors(judged.texts), judged.labels)
        self.start_network(Shape(vectors.shape[1], data.n_known))

        def train() -> Trained:
            trainer.train(self._stage(vectors, labels, dev, trainer.device), dev_rows=len(dev))
            return as_weights(self.network.state_dict()), trainer.report

        recipe = (Plan.of(settings), settings.batch_size, self.has_sigmoids)
        key = training_key(self.encoder, self.seed, MlpMethod, vectors, labels, dev, recipe)
        weights, trainer.report = trained_once("mlps", key, train)
        assign(self.network, weights)

    def _stage(self, vectors: Floats, labels: Ints, dev: Examples, device: str) -> Stage[Tensor]:
        inputs, targets, weights = (
            on_device(column, device) for column in (vectors, labels, balancing_weights(labels))
        )

        def batches(rng: np.random.Generator) -> Sequence[Tensor]:
            # One copy to the device an epoch: a step is too short to afford its own.
            order = on_device(rng.permutation(len(labels)), device)
            return torch.split(order, self.settings.batch_size)

        def loss(rows: Tensor) -> Tensor:
            losses = row_losses(self.network(inputs[rows])[1], targets[rows], self.has_sigmoids)
            return (losses * weights[rows]).mean()

        def dev_score(logits: Floats, truth: Ints) -> float:
            losses = row_losses(torch.as_tensor(logits), torch.as_tensor(truth), self.has_sigmoids)
            return -losses.mean().item()

        return Stage(
            name="classifier",
            model=self.network,
            plan=Plan.of(self.settings),
            batches=batches,
            loss=loss,
            dev_score=scoring(self.network, dev, dev_score, device),
            rate_share=partial(plateau_share, rate=self.settings.learning_rate),
        )


class Msp(MlpMethod[OpenMlpSettings]):
    def score_outputs(self, outputs: Outputs) -> Floats:
        return confidence_score(probabilities(outputs.logits), self.known_classes_)


class BinaryMsp(Msp):
    settings: BinarySettings

    def fit_score(self, data: TrainingSet) -> None:
        train, dev = (replace(rows, labels=0 * rows.labels) for rows in (data.train, data.dev))
        super().fit_score(replace(data, train=train, dev=dev, n_known=1))


class Entropy(MlpMethod[MlpSettings]):
    def score_outputs(self, outputs: Outputs) -> Floats:
        return entropy(outputs.logits)


class Doc(MlpMethod[OpenMlpSettings]):
    has_sigmoids = True

    def score_outputs(self, outputs: Outputs) -> Floats:
        return confidence_score(expit(outputs.logits.astype(np.float64)), self.known_classes_)
