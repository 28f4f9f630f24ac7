"""The Mahalanobis score (Lee et al., NeurIPS 2018)."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from bolt_core.arrays import Floats, Ints
from bolt_encoders.vectors import class_means

# A share of the mean variance, added in every direction: rows are often fewer than dimensions.
_RIDGE = 1e-3


@dataclass(frozen=True, eq=False)
class Mahalanobis:
    """The squared distance to the nearest class mean, under one covariance for all classes."""

    whitening: Floats
    whitened_means: Floats

    @classmethod
    def fit(cls, features: Floats, labels: Ints) -> "Mahalanobis":
        means = class_means(features.astype(np.float64), labels, int(labels.max()) + 1)
        residuals = features - means[labels]
        variances, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
        whitening = axes / np.sqrt(variances + (_RIDGE * variances.mean() or 1.0))
        return cls(whitening, means @ whitening)

    def __call__(self, features: Floats) -> Floats:
        distances = cdist(features @ self.whitening, self.whitened_means, "sqeuclidean")
        scores: Floats = distances.min(axis=1)
        return scores
