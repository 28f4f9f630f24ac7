"""An encoder's vectors joined with character n-grams, which catch names and jargon."""

from dataclasses import dataclass

import numpy as np

from bolt_core.arrays import Floats
from bolt_encoders.features import Features
from bolt_encoders.ngrams import NgramWeights, sketch
from bolt_encoders.vectors import unit

_SKETCH_WIDTH = 1024


@dataclass(frozen=True, eq=False)
class Blend:
    """A map from features to unit rows, whose dot product is a weighted mean of two cosines."""

    centre: Floats
    ngrams: NgramWeights | None = None
    ngram_weight: float = 0

    def __call__(self, features: Features) -> Floats:
        if self.ngrams is None:
            return unit(unit(features.vectors) - self.centre)
        width = features.vectors.shape[1]
        blended = np.empty((len(features), width + _SKETCH_WIDTH), dtype=np.float32)
        for rows, block in features.blocks(blended.shape[1]):
            vectors = unit(unit(block.vectors) - self.centre)
            ngrams = unit(sketch(self.ngrams(block.ngrams), _SKETCH_WIDTH))
            np.multiply(vectors, (1 - self.ngram_weight) ** 0.5, out=blended[rows, :width])
            np.multiply(ngrams, self.ngram_weight**0.5, out=blended[rows, width:])
        return blended
