"""Ward's agglomeration, started from many small k-means clusters."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_encoders.neighbours import row_blocks
from bolt_encoders.vectors import class_means, unit

_LLOYD_STEPS = 4


@dataclass(frozen=True, eq=False)
class Level:
    """One level of the hierarchy: each starting group's `owner`, and the next merge's `cost`."""

    count: int
    cost: float
    owner: Ints


def small_groups(rows: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Rough spherical k-means, with ids from 0 and no empty group."""
    groups = np.arange(len(rows))
    if count >= len(rows):
        return groups
    centres = rows[rng.choice(len(rows), count, replace=False)]
    for _ in range(_LLOYD_STEPS):
        for block in row_blocks(len(rows), count):
            groups[block] = (rows[block] @ centres.T).argmax(axis=1)
        centres = unit(class_means(rows, groups, count))
    return np.unique(groups, return_inverse=True)[1]


def agglomerate(
    rows: Floats, groups: Ints, size_cost: Callable[[Floats], Floats] = np.zeros_like
) -> Iterator[Level]:
    """Merge groups pair by pair. `size_cost` is what groups cost for their sizes alone."""
    sizes = np.bincount(groups).astype(np.float32)
    means = class_means(rows, groups, len(sizes))
    squares = np.einsum("ij,ij->i", means, means)
    owner = np.arange(len(sizes))

    def costs_of(group: int) -> Floats:
        gaps = squares + squares[group] - 2 * (means @ means[group])
        costs: Floats = gaps * sizes * sizes[group] / (sizes + sizes[group])
        alone = size_cost(sizes)
        costs += size_cost(sizes + sizes[group]) - alone - alone[group]
        costs[owner != np.arange(len(owner))] = np.inf
        costs[group] = np.inf
        return costs

    table = np.array([costs_of(group) for group in range(len(sizes))])
    # Searching the whole table for each merge would take cubic time.
    least = table.min(axis=1)
    for count in range(len(sizes), 0, -1):
        first = int(least.argmin())
        kept, gone = sorted((first, int(table[first].argmin())))
        yield Level(count, float(table[kept, gone]), owner.copy())
        share = sizes[gone] / (sizes[kept] + sizes[gone])
        means[kept] += share * (means[gone] - means[kept])
        squares[kept] = means[kept] @ means[kept]
        sizes[kept] += sizes[gone]
        owner[owner == gone] = kept
        is_stale = np.isfinite(least) & ((table[:, kept] == least) | (table[:, gone] == least))
        is_stale[[kept, gone]] = True
        table[kept] = table[:, kept] = costs_of(kept)
        table[gone] = table[:, gone] = np.inf
        least = np.minimum(least, table[:, kept])
        least[is_stale] = table[is_stale].min(axis=1)
