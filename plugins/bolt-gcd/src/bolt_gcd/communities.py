"""Communities of a neighbour graph, by Louvain's method, at a resolution that the graph chooses.

Unlike the clusters of k-means, communities are as large or as small as their topics.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from bolt_core.arrays import Floats, Ints
from bolt_encoders.neighbours import neighbour_graph
from bolt_encoders.vectors import membership, unit
from bolt_encoders.whitening import principal_axes, within_class_whitening

_FIRST_RESOLUTION, _RESOLUTIONS_TRIED = 2.0, 4
# Topics grow with the rows, and too few neighbours would break them up.
_ROWS_A_NEIGHBOUR_IN_TOPICS, _NEIGHBOURS_IN_TOPICS = 330, (15, 30)
_COARSEST_TOPICS = 1.5
_WHITENED_AXES, _SHRINKAGE = 200, 0.4
_MOST_SWEEPS = 8
# Nodes that move at the same time can swap places for ever, so they move in turns.
_LEAST_TURNS, _NODES_TIMES_TURNS = 3, 3000
_ROWS_A_NEIGHBOUR, _LEAST_NEIGHBOURS = 12, 2


def topics(rows: Floats, grain: float) -> Ints:
    """Communities that are found twice: the first ones show which differences do not matter."""
    neighbours = int(np.clip(len(rows) // _ROWS_A_NEIGHBOUR_IN_TOPICS, *_NEIGHBOURS_IN_TOPICS))
    options = neighbours, grain, _COARSEST_TOPICS
    reduced = rows @ principal_axes(rows, _WHITENED_AXES)
    whitening = within_class_whitening(reduced, communities(rows, *options), _SHRINKAGE)
    return communities(unit(reduced @ whitening), *options)


def communities(rows: Floats, neighbours: int, grain: float = 1, coarsest: float = 0.7) -> Ints:
    """A community from 0 for each of the unit `rows`. A higher `grain` gives smaller ones."""
    neighbours = min(neighbours, max(len(rows) // _ROWS_A_NEIGHBOUR, _LEAST_NEIGHBOURS))
    if len(rows) <= neighbours + 1:
        return np.arange(len(rows))
    links, resolution = neighbour_graph(rows, neighbours), _FIRST_RESOLUTION
    for _ in range(_RESOLUTIONS_TRIED):
        found = louvain(links, resolution)
        resolution = grain * max(fitting_resolution(links, found), coarsest)
    return found


def fitting_resolution(links: csr_array, found: Ints) -> float:
    """The resolution at which modularity is the likelihood of communities like those `found`.

    That is Newman's (2016), lowered by the square of the share of the links that stay inside a
    community. Without that, a graph with vague topics would be cut ever finer.
    """
    between = _joined(links, found) / links.sum()
    inside, by_chance = between.diagonal().sum(), (between.sum(axis=1) ** 2).sum()
    if not by_chance < inside < 1 - 1e-6:
        return 1
    within, across = inside / by_chance, (1 - inside) / (1 - by_chance)
    return float((within - across) / np.log(within / across) * inside**2)


def louvain(links: csr_array, resolution: float) -> Ints:
    """Move the nodes, join each community into a node and go on, then move the nodes again."""
    found = _moved(links, np.arange(links.shape[0]), resolution)
    if found.max() + 1 == len(found):
        return found
    return _moved(links, louvain(_joined(links, found), resolution)[found], resolution)


def _joined(links: csr_array, found: Ints) -> csr_array:
    members = membership(found, found.max() + 1)
    return (members @ links @ members.T).tocsr()


def _moved(links: csr_array, start: Ints, resolution: float) -> Ints:
    """Move each node to the linked community in which it adds the most modularity."""
    count, degrees, found = len(start), links.sum(axis=1), start.copy()
    pull = resolution * degrees / degrees.sum()
    # A faint link to itself lets a node stay where it is.
    links = (links - diags_array(links.diagonal()) + 1e-3 * eye_array(count)).tocsr()
    turns = min(max(_LEAST_TURNS, _NODES_TIMES_TURNS // count), count)
    movers = [(np.arange(first, count, turns), links[first::turns]) for first in range(turns)]
    for _ in range(_MOST_SWEEPS):
        before = found.copy()
        for nodes, own in movers:
            to = own @ csr_array((np.ones(count), found, np.arange(count + 1)), (count, count))
            node = np.repeat(nodes, np.diff(to.indptr))
            others = np.bincount(found, degrees)[to.indices]
            others -= degrees[node] * (to.indices == found[node])
            gains = to.data - pull[node] * others
            most = np.maximum.reduceat(gains, to.indptr[:-1])
            is_best = gains == np.repeat(most, np.diff(to.indptr))
            found[node[is_best]] = to.indices[is_best]
        if np.array_equal(before, found):
            break
    return np.unique(found, return_inverse=True)[1]
