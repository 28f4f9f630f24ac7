"""Draws the rows of an epoch."""

from collections.abc import Callable

import numpy as np

from bolt_core.arrays import Ints


def shuffled(rows: int, batch_size: int) -> Callable[[np.random.Generator], list[Ints]]:
    """Make a stage's `batches`, which hold every row once, in a new order each epoch.

    Args:
        rows: The number of rows.
        batch_size: The number of rows in a batch.

    Returns:
        A function that lists the batches, as arrays of row numbers.
    """
    return lambda rng: np.split(rng.permutation(rows), range(batch_size, rows, batch_size))


def seeded(
    batches: Callable[[np.random.Generator], list[Ints]],
) -> Callable[[np.random.Generator], list[tuple[Ints, int]]]:
    """Gives each batch a seed, so that a resumed run draws the same within it."""
    return lambda rng: [(rows, int(rng.integers(2**63))) for rows in batches(rng)]


def classmates(labels: Ints, count: int, rng: np.random.Generator) -> Ints:
    """For each row, `count` rows drawn from its class with replacement, itself included."""
    sizes = np.bincount(labels)
    starts = sizes.cumsum() - sizes
    offsets = rng.integers(sizes[labels, None], size=(len(labels), count))
    drawn: Ints = np.argsort(labels, kind="stable")[starts[labels, None] + offsets]
    return drawn
