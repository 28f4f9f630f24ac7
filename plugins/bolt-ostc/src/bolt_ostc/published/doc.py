"""DOC: one-against-the-rest sigmoids, each with a threshold fitted to its training outputs."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor, nn
from torch.nn import functional

from bolt_core import OpenSetPrediction, TrainingSet
from bolt_core.arrays import Floats, Ints
from bolt_encoders.training.heads import glorot_linear
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.supervised import train_classifier
from bolt_encoders.training.tensors import on_device
from bolt_encoders.training.token_vectors import TokenVectors
from bolt_encoders.training.tokens import Tokens, by_length
from bolt_encoders.training.trainer import Trainer
from bolt_ostc.published.network_method import Shape
from bolt_ostc.published.options import DocSettings
from bolt_ostc.published.word_method import WordMethod

_WINDOWS, _FILTERS, _HIDDEN, _DROPOUT = (3, 4, 5), 150, 250, 0.2


class DocNetwork(nn.Module):
    def __init__(self, embed: TokenVectors, classes: int) -> None:
        super().__init__()
        self.embed = embed
        self.dropout = nn.Dropout(_DROPOUT)
        # Convolutions as matrix products: cuDNN would plan anew for every batch length.
        self.filters = nn.ModuleList(
            glorot_linear(size * embed.width, _FILTERS) for size in _WINDOWS
        )
        self.hidden = glorot_linear(len(_WINDOWS) * _FILTERS, _HIDDEN)
        self.output = glorot_linear(_HIDDEN, classes)

    def forward(self, batch: Tokens) -> tuple[Tensor, Tensor]:
        peaks = by_length(self._peaks, batch, self.output.weight.device.type)
        features = self.hidden(peaks).relu()
        return features, self.output(self.dropout(features))

    def _peaks(self, batch: Tokens) -> Tensor:
        """Each filter's highest response, over the windows that start at a real token."""
        vectors = self.dropout(self.embed(batch))
        is_real = on_device(batch.grid()[1], vectors.device)[:, :, None]
        responses = [
            filters(functional.pad(vectors, (0, 0, 0, size - 1)).unfold(1, size, 1).flatten(2))
            for size, filters in zip(_WINDOWS, self.filters, strict=True)
        ]
        return (torch.cat(responses, dim=2).relu() * is_real).amax(dim=1)


def one_against_rest(logits: Tensor, labels: Tensor) -> Tensor:
    targets = torch.zeros_like(logits).scatter_(1, labels[:, None], 1.0)
    return functional.binary_cross_entropy_with_logits(logits, targets)


def class_thresholds(outputs: Floats, labels: Ints, alpha: float) -> Floats:
    """Mirrored about 1, a class's own outputs have mean 1; its threshold is alpha sigmas below."""
    shortfalls = 1 - outputs[np.arange(len(labels)), labels]
    sigmas = np.sqrt(np.bincount(labels, shortfalls**2) / np.bincount(labels))
    thresholds: Floats = np.maximum(0.5, 1 - alpha * sigmas)
    return thresholds


class Doc(WordMethod[DocSettings, DocNetwork]):
    max_length = 3000
    least_word_count = 6
    most_words = None

    thresholds_: Floats

    def new_network(self, shape: Shape) -> DocNetwork:
        return DocNetwork(self.embed, shape.classes)

    def learn(self, data: TrainingSet, trainer: Trainer) -> None:
        settings = self.settings
        train, dev = self.start_words(data, random=settings.random_vectors)
        train_classifier(
            trainer,
            self.network,
            Plan.of(settings),
            train,
            batch_size=settings.batch_size,
            loss=one_against_rest,
            dev=dev,
        )
        outputs = self._sigmoids(data.train.texts)
        self.thresholds_ = class_thresholds(outputs, train.labels, settings.alpha)

    def predict(self, texts: Sequence[str]) -> OpenSetPrediction:
        outputs = self._sigmoids(texts)
        nearest = outputs.argmax(axis=1)
        shortfall = self.thresholds_[nearest] - outputs.max(axis=1)
        return OpenSetPrediction(nearest, shortfall >= 0, shortfall, outputs)

    def _sigmoids(self, texts: Sequence[str]) -> Floats:
        outputs: Floats = expit(self.outputs(texts).logits.astype(np.float64))
        return outputs
