"""Joins an encoder's vectors with the texts' wording, which catches names and jargon."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bolt_core.arrays import Floats
from bolt_encoders.neighbours import row_blocks
from bolt_encoders.ngrams import NgramWeights, sketch
from bolt_encoders.vectors import unit

_SKETCH_WIDTH = 1024


@dataclass(frozen=True, eq=False)
class Blend:
    """The dot product of two blended rows is a weighted mean of two cosines."""

    centre: Floats
    ngrams: NgramWeights
    wording_share: float

    @classmethod
    def fit(cls, texts: Sequence[str], centre: Floats, wording_share: float) -> Self:
        return cls(centre, NgramWeights.fit(texts), wording_share)

    def __call__(self, texts: Sequence[str], vectors: Floats) -> Floats:
        width = vectors.shape[1]
        blended = np.empty((len(texts), width + _SKETCH_WIDTH), dtype=np.float32)
        for block in row_blocks(*blended.shape):
            meaning = unit(unit(vectors[block]) - self.centre)
            wording = unit(sketch(self.ngrams(texts[block]), _SKETCH_WIDTH))
            np.multiply(meaning, (1 - self.wording_share) ** 0.5, out=blended[block, :width])
            np.multiply(wording, self.wording_share**0.5, out=blended[block, width:])
        return blended
