"""The space in which `gcd-open` looks for neighbours."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bolt_core.arrays import Floats
from bolt_encoders.features import Features
from bolt_encoders.ngrams import NgramWeights, sketch
from bolt_encoders.vectors import unit

_SKETCH_WIDTH, _NGRAM_AXES, _SPARE_AXES = 2048, 128, 16
_LEAST_TEXTS_OF_AN_NGRAM = 3
_MOST_ROWS_FOR_AXES = 6_000
_POWER_STEPS = 3


@dataclass(frozen=True, eq=False)
class TopicSpace:
    """A text's vector, beside the main components of the n-grams that several texts share.

    The components are scaled apart from the vector, or the many rare n-grams would drown them.
    """

    centre: Floats
    ngrams: NgramWeights
    origin: Floats
    axes: Floats
    ngram_weight: float

    @classmethod
    def fit(cls, features: Features, ngram_weight: float) -> Self:
        sample = features.take(slice(None, None, -(-len(features) // _MOST_ROWS_FOR_AXES)))
        every = NgramWeights.fit(sample.ngrams)
        is_shared = every.idf < every.unseen_idf - np.log(_LEAST_TEXTS_OF_AN_NGRAM - 0.5)
        shared = NgramWeights(every.seen[is_shared], every.idf[is_shared], 1e-6)
        rows = sketch(shared(sample.ngrams), _SKETCH_WIDTH)
        mean = rows.mean(axis=0)
        axes = _main_axes(rows - mean)
        return cls(unit(features.vectors).mean(axis=0), shared, mean @ axes, axes, ngram_weight)

    def __call__(self, features: Features) -> Floats:
        wording = np.empty((len(features), len(self.origin)), dtype=np.float32)
        for rows, block in features.blocks(_SKETCH_WIDTH):
            wording[rows] = sketch(self.ngrams(block.ngrams), _SKETCH_WIDTH) @ self.axes
        meaning = unit(unit(features.vectors) - self.centre) * (1 - self.ngram_weight) ** 0.5
        return unit(np.hstack([meaning, unit(wording - self.origin) * self.ngram_weight**0.5]))


def _main_axes(centred: Floats) -> Floats:
    """The leading principal axes by subspace iteration, which is far quicker than finding all."""
    axes = centred[: _NGRAM_AXES + _SPARE_AXES].T
    for _ in range(_POWER_STEPS):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    reduced = centred @ axes
    leading: Floats = axes @ np.linalg.eigh(reduced.T @ reduced)[1][:, -_NGRAM_AXES:]
    return leading
