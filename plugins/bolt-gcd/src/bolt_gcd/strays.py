"""Rows that belong to no class or cluster. One that is much repeated is a topic of its own."""

from typing import NamedTuple

import numpy as np

from bolt_core.arrays import Flags, Floats, Ints
from bolt_encoders.duplicates import much_repeated
from bolt_gcd.growth import Growth

# A row is a stray if its best output is under this share of the usual one.
_LEAST_SUPPORT = 0.25
# A repeated row would swamp a cluster, so it must not be among the least typical of it.
_LEAST_RANK = 0.35


class Strays(NamedTuple):
    """The strays, the positions of those that are topics, and the `floor` for a best output."""

    is_stray: Flags
    repeated: Ints
    floor: float


def strays(growth: Growth, copies: Ints, is_doubted: Flags, most: int) -> Strays:
    """Find the strays among rows with these `copies`, keeping to the `most` new clusters."""
    labelled, support = len(growth.labels), growth.outputs().max(axis=1)
    floor = _LEAST_SUPPORT * max(float(np.median(support)), 0)
    choice = growth.choice
    is_new = choice >= growth.n_known
    is_stray = (support <= floor) | (is_doubted & ~is_new)

    is_repeated = much_repeated(copies, among=copies[labelled:] if labelled else copies[:0])
    for row in np.flatnonzero(is_repeated & is_new):
        is_stray[row] |= support[row] < np.quantile(support[choice == choice[row]], _LEAST_RANK)
    is_stray[:labelled] = False
    repeated = np.flatnonzero(is_stray & is_repeated)
    # A cluster whose rows are all strays takes up no place.
    room = max(most - len(np.unique(choice[is_new & ~is_stray])), 0)
    return Strays(is_stray, repeated[np.argsort(-copies[repeated], kind="stable")][:room], floor)


def with_strays(targets: Floats, is_stray: Flags, repeated: Ints) -> Floats:
    """Add a column for each `repeated` stray, and one for all the others."""
    column = np.full(len(targets), len(repeated))
    column[repeated] = np.arange(len(repeated))
    added = np.eye(len(repeated) + 1, dtype=np.float32)[column]
    return np.hstack([targets * ~is_stray[:, None], added * is_stray[:, None]])
