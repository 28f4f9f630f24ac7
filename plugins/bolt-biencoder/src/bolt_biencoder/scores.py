"""BED's scores of a vector against the training vectors. Higher is more unknown."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_encoders.neighbours import row_blocks
from bolt_encoders.vectors import unit
from bolt_ostc.scorers.density import LocalOutlierFactor, Neighbours
from bolt_ostc.scorers.gaussian import Mahalanobis

Measure = Literal["cosine", "euclidean", "entropy", "lof", "maha"]

_LOF_NEIGHBOURS, _LOF_OFFSET = 10, 1.5
_LOG_OFFSET = 1e-6
# As a share of the largest variance. Anything smaller is the rounding of float32 vectors.
_LEAST_VARIANCE = 1e-10


@dataclass(frozen=True, eq=False)
class RowScorer:
    """Each part has a field of its own type, so that it can be loaded."""

    measure: Measure
    origin: Floats
    neighbours: Neighbours | None = None
    lof: LocalOutlierFactor | None = None
    gaussian: Mahalanobis | None = None

    @classmethod
    def fit(cls, rows: Floats, measure: Measure, after_pca: bool = False) -> "RowScorer":
        # PCA with every component centres and rotates, and no measure notices a rotation.
        origin = rows.mean(axis=0) if after_pca else np.zeros_like(rows[0])
        rows = rows - origin
        if measure == "lof":
            lof = LocalOutlierFactor.fit(rows, _LOF_NEIGHBOURS, is_cosine=True)
            return cls(measure, origin, lof=lof)
        neighbours = Neighbours.fit(rows, 1, is_cosine=measure != "euclidean")
        gaussian = _one_gaussian(rows) if measure == "maha" else None
        return cls(measure, origin, neighbours, gaussian=gaussian)

    def __call__(self, queries: Floats) -> tuple[Floats, Ints]:
        """Each query's score, and the position of its nearest row."""
        queries = queries - self.origin
        if self.lof:
            positions, distances = self.lof.neighbours.search(queries)
            return self.lof.of_neighbours(positions, distances) - _LOF_OFFSET, positions[:, 0]
        assert self.neighbours
        if self.measure == "entropy":
            return _entropy_over_rows(unit(queries), self.neighbours.rows)
        positions, distances = self.neighbours.search(queries)
        if self.gaussian:
            return np.sqrt(self.gaussian(queries)), positions[:, 0]
        return (distances - 1 if self.measure == "cosine" else distances)[:, 0], positions[:, 0]


def similarity_entropy(similarities: Floats, nearest: Ints) -> Floats:
    """The nearest row's mass is its similarity m, and a softmax shares 1 - m among the others."""
    peaks = (np.arange(len(similarities)), nearest)
    highest = similarities[peaks].clip(0, 1)
    mass = np.exp(similarities)
    mass[peaks] = 0
    mass *= ((1 - highest) / mass.sum(axis=1))[:, None]
    mass[peaks] = highest
    logs = mass + _LOG_OFFSET
    entropies: Floats = -np.vecdot(mass, np.log(logs, out=logs))
    return entropies


def _entropy_over_rows(queries: Floats, rows: Floats) -> tuple[Floats, Ints]:
    entropies, nearest = np.empty(len(queries)), np.empty(len(queries), dtype=np.int64)
    for block in row_blocks(len(queries), len(rows)):
        similarities = queries[block] @ rows.T
        nearest[block] = similarities.argmax(axis=1)
        entropies[block] = similarity_entropy(similarities, nearest[block])
    return entropies, nearest


def _one_gaussian(rows: Floats) -> Mahalanobis:
    rows = rows.astype(np.float64)
    if len(rows) > rows.shape[1]:
        covariance = np.atleast_2d(np.cov(rows, rowvar=False))
    else:
        # The pseudo-inverse would ignore every new direction, and so find new texts the nearest.
        from sklearn.covariance import oas

        covariance, _ = oas(rows)
    variances, axes = np.linalg.eigh(covariance)
    is_real = variances > _LEAST_VARIANCE * variances.max()
    whitening = axes[:, is_real] / np.sqrt(variances[is_real])
    return Mahalanobis(whitening, rows.mean(axis=0, keepdims=True) @ whitening)
