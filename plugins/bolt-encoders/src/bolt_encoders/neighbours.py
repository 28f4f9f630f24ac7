"""Exact neighbour search by inner product, in blocks of bounded size."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from bolt_core.arrays import Floats, Ints

_CELLS_A_BLOCK = 2**22
_LEAST_BLOCK_ROWS = 64
_GROUP = 16


def row_blocks(rows: int, columns: int) -> Iterator[slice]:
    """Slices of `rows` such that a (block, columns) matrix stays small."""
    step = max(_LEAST_BLOCK_ROWS, _CELLS_A_BLOCK // max(columns, 1))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def nearest(queries: Floats, rows: Floats, k: int) -> tuple[Ints, Floats]:
    """For each query, the positions and inner products of its `k` best rows, best first."""
    k = min(k, len(rows))
    positions = np.empty((len(queries), k), dtype=np.int64)
    similarities = np.empty((len(queries), k), dtype=queries.dtype)
    for block in row_blocks(len(queries), len(rows)):
        positions[block], similarities[block] = top_k(queries[block] @ rows.T, k)
    return positions, similarities


def nearest_others(rows: Floats, k: int) -> tuple[Ints, Floats]:
    """`nearest` among the rows themselves, leaving each row out of its own list."""
    positions, similarities = nearest(rows, rows, k + 1)
    is_self = positions == np.arange(len(rows))[:, None]
    # Among duplicates a row may miss its own list, and then the last entry goes instead.
    is_self[~is_self.any(axis=1), -1] = True
    shape = (len(rows), positions.shape[1] - 1)
    return positions[~is_self].reshape(shape), similarities[~is_self].reshape(shape)


def neighbour_graph(rows: Floats, neighbours: int) -> csr_array:
    """Symmetric links from each row to its nearest others. A mutual link weighs 2."""
    return _links(nearest_others(rows, neighbours)[0])


def _links(linked: Ints) -> csr_array:
    starts, shape = np.arange(len(linked) + 1) * linked.shape[1], (len(linked),) * 2
    links = csr_array((np.ones(linked.size, np.float32), linked.ravel(), starts), shape)
    return links + links.T


def neighbour_walk(rows: Floats, neighbours: int) -> csr_array:
    """The step probabilities of a random walk on the rows' symmetric neighbour graph."""
    return walk_over(nearest_others(rows, neighbours)[0])


def walk_over(linked: Ints, mutual_weight: float = 2) -> csr_array:
    """A random walk on the links from each row to those in its row of `linked`, and back."""
    if not linked.size:
        return eye_array(len(linked), dtype=np.float32, format="csr")
    links = _links(linked)
    links.data[links.data == 2] = mutual_weight
    return diags_array(1 / links.sum(axis=1)) @ links


def top_k(scores: Floats, k: int) -> tuple[Ints, Floats]:
    """The columns and values of each row's `k` highest scores, highest first."""
    rows, width = scores.shape
    groups = width // _GROUP
    if groups < 4 * k:
        columns = np.argpartition(scores, width - k, axis=1)[:, width - k :]
    else:
        # The best k lie in the k groups with the best maxima, and maxima are far cheaper to find.
        maxima = scores[:, : groups * _GROUP].reshape(rows, _GROUP, groups).max(axis=1)
        best_groups = np.argpartition(maxima, groups - k, axis=1)[:, groups - k :]
        members = (best_groups[:, :, None] + groups * np.arange(_GROUP)).reshape(rows, -1)
        ungrouped = np.tile(np.arange(groups * _GROUP, width), (rows, 1))
        candidates = np.hstack([members, ungrouped])
        chosen = np.argpartition(np.take_along_axis(scores, candidates, 1), -k, axis=1)[:, -k:]
        columns = np.take_along_axis(candidates, chosen, 1)
    values = np.take_along_axis(scores, columns, 1)
    order = np.argsort(-values, axis=1, kind="stable")
    return np.take_along_axis(columns, order, 1), np.take_along_axis(values, order, 1)
