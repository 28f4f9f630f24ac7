"""The compact space in which texts are clustered."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bolt_core.arrays import Floats
from bolt_encoders.blend import Blend
from bolt_encoders.features import Features
from bolt_encoders.ngrams import NgramWeights
from bolt_encoders.vectors import unit
from bolt_encoders.whitening import principal_axes

_WIDTH = 256
_MOST_ROWS_FOR_AXES = 8_000


@dataclass(frozen=True, eq=False)
class Space:
    """A map from features to the principal axes of their blend. Its rows are not unit."""

    blend: Blend
    origin: Floats
    axes: Floats

    @classmethod
    def fit(cls, features: Features, ngram_weight: float) -> Self:
        centre = unit(features.vectors).mean(axis=0)
        blend = Blend(centre, NgramWeights.fit(features.ngrams), ngram_weight)
        step = -(-len(features) // _MOST_ROWS_FOR_AXES)
        sample = blend(features.take(slice(None, None, step)))
        mean = sample.mean(axis=0)
        axes = principal_axes(sample - mean, _WIDTH)
        return cls(blend, mean @ axes, axes)

    def __call__(self, features: Features) -> Floats:
        reduced = np.empty((len(features), len(self.origin)), dtype=np.float32)
        for rows, block in features.blocks(len(self.axes)):
            reduced[rows] = self.blend(block) @ self.axes - self.origin
        return reduced
