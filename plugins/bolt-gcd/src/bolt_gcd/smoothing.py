"""Averaging over a neighbour graph, which pulls each class together."""

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from bolt_core.arrays import Floats
from bolt_encoders.neighbours import nearest_others
from bolt_encoders.vectors import unit

_MOST_NEIGHBOURS = 15


def neighbour_count(rows: int, classes: int) -> int:
    """How many neighbours to smooth over: few beside a class, or classes would blur together."""
    return min(_MOST_NEIGHBOURS, rows // (3 * max(classes, 8)))


def neighbour_walk(rows: Floats, neighbours: int) -> csr_array:
    """The step probabilities of a random walk on the rows' symmetric neighbour graph."""
    if neighbours < 1:
        return eye_array(len(rows), dtype=np.float32, format="csr")
    linked = nearest_others(rows, neighbours)[0]
    starts = np.arange(len(rows) + 1) * linked.shape[1]
    links = csr_array((np.ones(linked.size, np.float32), linked.ravel(), starts), (len(rows),) * 2)
    links = links + links.T
    return diags_array(1 / links.sum(axis=1)) @ links


def smooth(rows: Floats, walk: csr_array) -> Floats:
    """Each row becomes the mean of where two steps lead, at unit length."""
    return unit(walk @ (walk @ rows))
