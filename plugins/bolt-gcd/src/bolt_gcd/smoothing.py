"""Averaging over a neighbour graph, which pulls each class together."""

from scipy.sparse import csr_array

from bolt_core.arrays import Floats
from bolt_encoders.vectors import unit

_MOST_NEIGHBOURS = 15


def neighbour_count(rows: int, classes: int) -> int:
    """How many neighbours to smooth over: few beside a class, or classes would blur together."""
    return min(_MOST_NEIGHBOURS, rows // (3 * max(classes, 8)))


def smooth(rows: Floats, walk: csr_array, steps: int = 2) -> Floats:
    """Each row becomes the mean of where some steps lead, at unit length."""
    for _ in range(steps):
        rows = walk @ rows
    return unit(rows)
