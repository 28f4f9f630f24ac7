"""How each new cluster can be split or widened later, without another run."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_core.predictions import NONE
from bolt_encoders.vectors import class_means, unit

DEPTH = 3
_LEAST_ROWS_OF_A_HALF = 5
_POWER_STEPS, _LLOYD_STEPS = 8, 8
# Widening adds at most this share of a cluster's rows. They must be at least half as close to
# its centre as its own rows usually are.
_WIDENING, _LEAST_CLOSENESS = 0.5, 0.5


@dataclass(frozen=True, eq=False)
class Tree:
    """Planes that halve the clusters with these `ids`, and how far around each one to `reach`.

    Branch 1 is a whole cluster, and the halves of branch n are 2n and 2n + 1.
    """

    ids: Ints
    cuts: dict[tuple[int, int], tuple[Floats, float]]
    centres: Floats
    reach: Floats

    @classmethod
    def of(cls, vectors: Floats, clusters: Ints, new: Iterable[int]) -> Self:
        """Learn from unit `vectors` and their `clusters`, of which some are `new`."""
        ids = np.array(sorted(new), dtype=np.int64)
        cuts: dict[tuple[int, int], tuple[Floats, float]] = {}
        pending = [(id_, 1, vectors[clusters == id_]) for id_ in ids.tolist()]
        for id_, branch, rows in pending:
            if branch < 2**DEPTH and len(rows) >= 2 * _LEAST_ROWS_OF_A_HALF:
                normal, offset = _halving(rows)
                side = rows @ normal > offset
                if min(side.sum(), (~side).sum()) >= _LEAST_ROWS_OF_A_HALF:
                    cuts[id_, branch] = normal, offset
                    pending += [(id_, 2 * branch, rows[~side]), (id_, 2 * branch + 1, rows[side])]

        centres = unit(class_means(vectors, clusters + 1, clusters.max() + 2)[ids + 1])
        reach = np.empty(len(ids))
        for at, id_ in enumerate(ids):
            closeness, is_own = vectors @ centres[at], clusters == id_
            nearest = np.sort(closeness[~is_own])[-int(_WIDENING * is_own.sum()) - 1 :]
            reach[at] = max([_LEAST_CLOSENESS * np.median(closeness[is_own]), *nearest[:1]])
        return cls(ids, cuts, centres, reach)

    def branches(self, vectors: Floats, clusters: Ints) -> Ints:
        """The smallest branch of its cluster that holds each row."""
        branches = np.ones(len(clusters), dtype=np.int64)
        for (id_, branch), (normal, offset) in self.cuts.items():
            rows = np.flatnonzero((clusters == id_) & (branches == branch))
            branches[rows] = 2 * branch + (vectors[rows] @ normal > offset)
        return branches

    def near(self, vectors: Floats, clusters: Ints) -> Ints:
        """The other cluster that would take each row if it were widened, or `NONE`."""
        margins = np.where(clusters[:, None] == self.ids, 0, vectors @ self.centres.T - self.reach)
        best = np.column_stack([np.zeros(len(margins)), margins]).argmax(axis=1)
        near: Ints = np.r_[NONE, self.ids][best]
        return near


def _halving(rows: Floats) -> tuple[Floats, float]:
    """The plane between the two means of k-means, started along the main component."""
    mean = rows.mean(axis=0)
    centred = rows - mean
    normal = centred[np.einsum("ij,ij->i", centred, centred).argmax()]
    for _ in range(_POWER_STEPS):
        normal = unit((centred @ normal @ centred)[None])[0]
    offset = float(mean @ normal)
    for _ in range(_LLOYD_STEPS):
        low, high = class_means(rows, (rows @ normal > offset).astype(np.int64), 2)
        normal, offset = high - low, float(high @ high - low @ low) / 2
    return normal, offset
