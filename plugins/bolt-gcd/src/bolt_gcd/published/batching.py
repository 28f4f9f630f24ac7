"""Epochs that draw on the labelled rows and on all rows at once."""

from collections.abc import Callable
from math import ceil

import numpy as np

from bolt_core.arrays import Ints

Pair = tuple[Ints, Ints]


def even_batches(rows: int, size: int, rng: np.random.Generator) -> list[Ints]:
    """Every row once. No batch is a small remainder, which Sinkhorn could not balance."""
    return np.array_split(rng.permutation(rows), ceil(rows / size))


def paired_batches(
    leading: int, following: int, size: int
) -> Callable[[np.random.Generator], list[Pair]]:
    """One pass over `leading` rows, each batch with one from repeated passes over `following`."""

    def epoch(rng: np.random.Generator) -> list[Pair]:
        batches, others = even_batches(leading, size, rng), even_batches(following, size, rng)
        while len(others) < len(batches):
            others += even_batches(following, size, rng)
        return list(zip(batches, others, strict=False))

    return epoch
