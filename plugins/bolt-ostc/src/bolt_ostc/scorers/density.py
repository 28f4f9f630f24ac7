"""Scores from the training rows that lie near a text."""

from dataclasses import dataclass

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_encoders.neighbours import nearest, row_blocks
from bolt_encoders.vectors import unit

# Keeps the density finite among exact duplicates.
_LEAST_REACH = 1e-10


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The `k` nearest of `rows`, or all but one if they are fewer. Cosine distance is 1 - cos."""

    rows: Floats
    k: int
    is_cosine: bool = False

    @classmethod
    def fit(cls, features: Floats, k: int, is_cosine: bool = False) -> "Neighbours":
        return cls(unit(features) if is_cosine else features, min(k, len(features) - 1), is_cosine)

    def search(self, features: Floats) -> tuple[Ints, Floats]:
        """Positions and distances, nearest first."""
        return self._search(unit(features) if self.is_cosine else features, self.k)

    def search_own(self) -> tuple[Ints, Floats]:
        """`search` for the rows themselves, each left out of its own list."""
        positions, distances = self._search(self.rows, self.k + 1)
        # The nearest is the row itself or a copy of it, and those are interchangeable.
        return positions[:, 1:], distances[:, 1:]

    def _search(self, queries: Floats, k: int) -> tuple[Ints, Floats]:
        # The nearest row has the highest q.r - |r|^2 / 2. Centring keeps that precise.
        centre = self.rows.mean(axis=0)
        rows = self.rows - centre
        extended = np.column_stack([rows, -0.5 * np.square(rows).sum(axis=1)])
        ones = np.ones(len(queries), dtype=queries.dtype)
        positions, _ = nearest(np.column_stack([queries - centre, ones]), extended, k)
        squared = np.empty(positions.shape)
        for block in row_blocks(len(queries), k * queries.shape[1]):
            gaps = self.rows[positions[block]] - queries[block, None]
            squared[block] = np.einsum("ijk,ijk->ij", gaps, gaps)
        return positions, squared / 2 if self.is_cosine else np.sqrt(squared)


@dataclass(frozen=True, eq=False)
class LocalOutlierFactor:
    """The mean density of a text's neighbours over its own (Breunig et al., SIGMOD 2000).

    Unlike scikit-learn's, it is plain arrays, which a model can save without pickling.
    """

    neighbours: Neighbours
    radii: Floats
    densities: Floats
    own_scores: Floats

    @classmethod
    def fit(cls, features: Floats, k: int = 20, is_cosine: bool = False) -> "LocalOutlierFactor":
        neighbours = Neighbours.fit(features, k, is_cosine)
        positions, distances = neighbours.search_own()
        radii = distances[:, -1]
        densities = _density(distances, radii[positions])
        return cls(neighbours, radii, densities, densities[positions].mean(axis=1) / densities)

    def __call__(self, features: Floats) -> Floats:
        return self.of_neighbours(*self.neighbours.search(features))

    def of_neighbours(self, positions: Ints, distances: Floats) -> Floats:
        density = _density(distances, self.radii[positions])
        factors: Floats = self.densities[positions].mean(axis=1) / density
        return factors


def _density(distances: Floats, radii: Floats) -> Floats:
    densities: Floats = 1 / (np.maximum(distances, radii).mean(axis=1) + _LEAST_REACH)
    return densities
