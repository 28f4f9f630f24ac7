"""Regressions on a text's character n-grams, alone or together with its vector."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from bolt_core.arrays import Floats, Ints
from bolt_encoders.blend import Blend
from bolt_encoders.features import Features
from bolt_encoders.kernel import Kernel
from bolt_encoders.kernel_ridge import KernelRidge, NystromBasis
from bolt_encoders.ngrams import NgramWeights

_MOST_NGRAM_WEIGHTS = 8_000_000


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
        outputs: Floats = self.idf.of_seen(features.ngrams) @ self._single_precision
        return outputs

    @cached_property
    def _single_precision(self) -> Floats:
        return self.weights.astype(np.float32)


@dataclass(frozen=True, eq=False)
class TextRidge:
    """A regression whose kernel is a sum of two, one of the vectors and one of the n-grams."""

    blend: Blend
    regression: KernelRidge
    ngrams: NgramExpert

    def __call__(self, features: Features) -> Floats:
        return self.regression(self.blend(features)) + self.ngrams(features)


@dataclass(frozen=True, eq=False)
class TextKernel:
    """The kernel of a `TextRidge` on some rows. `share` is the weight of the vectors in it."""

    blend: Blend
    idf: NgramWeights
    vectors: Floats
    ngrams: csr_array
    share: float
    sharpness: float

    @classmethod
    def of(
        cls, features: Features, centre: Floats, outputs: int, share: float, sharpness: float
    ) -> Self:
        blend, idf = Blend(centre), ngram_idf(features.ngrams, outputs)
        return cls(blend, idf, blend(features), idf.of_seen(features.ngrams), share, sharpness)

    def basis(self, landmarks: Ints) -> NystromBasis:
        of_vectors = Kernel(self.vectors[landmarks], self.sharpness)
        of_ngrams = Kernel(self.ngrams[landmarks], 0)

        def mixed(by_vectors: Floats, by_ngrams: Floats) -> Floats:
            by_vectors *= self.share
            by_ngrams *= 1 - self.share
            by_ngrams += by_vectors
            return by_ngrams

        def kernel_of(rows: Ints) -> Floats:
            return mixed(of_vectors(self.vectors[rows]), of_ngrams(self.ngrams[rows]))

        among = mixed(of_vectors.among_anchors(), of_ngrams.among_anchors())
        return NystromBasis.of_kernel(among, kernel_of, len(self.vectors), landmarks)

    def model(self, landmarks: Ints, weights: Floats) -> TextRidge:
        """The regression that has these `weights` on the rows that are `landmarks`."""
        return TextRidge(
            self.blend,
            KernelRidge(self.vectors[landmarks], self.sharpness, self.share * weights),
            NgramExpert.of(self.idf, self.ngrams[landmarks], (1 - self.share) * weights),
        )


def ngram_idf(counts: csr_array, outputs: int) -> NgramWeights:
    """Weights for as many of the commonest n-grams as a model with so many outputs can keep."""
    return NgramWeights.fit(counts, _MOST_NGRAM_WEIGHTS // outputs)
