"""Regressions on one view of a text each: its vector, the encoder's inner layers, its n-grams."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from bolt_core.arrays import Floats
from bolt_encoders.blend import Blend
from bolt_encoders.features import Features
from bolt_encoders.kernel_ridge import KernelRidge
from bolt_encoders.ngrams import NgramWeights
from bolt_encoders.vectors import unit

_MOST_NGRAM_WEIGHTS = 8_000_000
_MOST_SHARED = 0.3


@dataclass(frozen=True, eq=False)
class LayerExpert:
    """A kernel regression on inner layers, which know a text's form better than its topic."""

    mean: Floats
    deviation: Floats
    regression: KernelRidge

    def __call__(self, features: Features) -> Floats:
        return self.regression(standardised(features.layers, self.mean, self.deviation))


@dataclass(frozen=True, eq=False)
class NgramExpert:
    """A linear regression on TF-IDF. It has a weight for each n-gram and class, and no row."""

    idf: NgramWeights
    # Half precision, to keep a saved model small.
    weights: NDArray[np.float16]

    @classmethod
    def of(cls, idf: NgramWeights, landmarks: csr_array, weights: Floats) -> Self:
        """The same regression as one with these `weights` on a linear kernel."""
        return cls(idf, (landmarks.T @ weights).astype(np.float16))

    def __call__(self, features: Features) -> Floats:
        outputs: Floats = tfidf(features, self.idf) @ self._single_precision
        return outputs

    @cached_property
    def _single_precision(self) -> Floats:
        return self.weights.astype(np.float32)


def standardised(layers: Floats, mean: Floats, deviation: Floats) -> Floats:
    return unit((layers - mean) / deviation)


def ngram_idf(counts: csr_array, outputs: int) -> NgramWeights:
    """Weights for as many of the commonest n-grams as a model with so many outputs can keep."""
    return NgramWeights.fit(counts, _MOST_NGRAM_WEIGHTS // outputs)


def tfidf(features: Features, idf: NgramWeights) -> csr_array:
    """A column for each seen n-gram. The unseen ones still count in a row's unit length."""
    return idf(features.ngrams)[:, idf.seen]


def centred(mean: Floats) -> Blend:
    """A map that takes away enough of the mean vector that texts are not all alike.

    Encoders such as BERT give any two texts a high cosine. Taking the whole mean would remove
    the user's domain too, and with it what tells an off-topic text from a known one.
    """
    shared = float(np.clip(mean @ mean, 1e-6, 1))
    kept = np.sqrt(_MOST_SHARED / (1 - _MOST_SHARED) * (1 - shared) / shared)
    return Blend(mean * max(0.0, 1 - float(kept)))
