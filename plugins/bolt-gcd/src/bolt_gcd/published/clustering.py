"""Giving clusters ids that mean something, and k-means that respects labels."""

from typing import NamedTuple

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from bolt_core import NONE
from bolt_core.arrays import Flags, Floats, Ints
from bolt_encoders.vectors import class_means
from bolt_gcd.centroid_method import match_centres

_MOST_LLOYD_STEPS = 100


class Clustering(NamedTuple):
    centres: Floats
    clusters: Ints

    def renamed(self, ids: Ints) -> "Clustering":
        """Cluster j becomes cluster `ids[j]`."""
        return Clustering(self.centres[np.argsort(ids)], ids[self.clusters])


def aligned(found: Clustering, targets: Floats) -> Clustering:
    """Each cluster takes the id of the target that its centre matches, one to one."""
    return found.renamed(match_centres(found.centres, targets))


def known_first(found: Clustering, means: Floats, earlier: Floats | None = None) -> Clustering:
    """Clusters that match the known classes' `means` take those ids, and the rest follow.

    Given `earlier` centres in such an order, the rest keep the ids that they had there.
    """
    ids = match_centres(found.centres, means)
    is_new = ids == NONE
    ids[is_new] = len(means) + (
        np.arange(is_new.sum())
        if earlier is None
        else match_centres(found.centres[is_new], earlier[len(means) :])
    )
    return found.renamed(ids)


def squared_distances(rows: Floats, centres: Floats) -> Floats:
    distances: Floats = euclidean_distances(rows, centres, squared=True)
    return distances


def pinned_kmeans(
    rows: Floats, labels: Ints, count: int, restarts: int, rng: np.random.Generator
) -> Clustering:
    """k-means in which a row whose label is not `NONE` stays in the cluster of that id."""
    is_free = labels == NONE
    means = class_means(rows[~is_free], labels[~is_free], int(labels.max()) + 1)

    def attempt() -> Clustering:
        centres, clusters = _spread_centres(rows, is_free, means, count, rng), labels
        for _ in range(_MOST_LLOYD_STEPS):
            closest = (rows @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
            earlier, clusters = clusters, np.where(is_free, closest, labels)
            if np.array_equal(earlier, clusters):
                break
            is_empty = np.bincount(clusters, minlength=count) == 0
            centres = np.where(is_empty[:, None], centres, class_means(rows, clusters, count))
        return Clustering(centres, clusters)

    def inertia(found: Clustering) -> float:
        return float(((rows - found.centres[found.clusters]) ** 2).sum())

    return min((attempt() for _ in range(restarts)), key=inertia)


def _spread_centres(
    rows: Floats, is_free: Flags, means: Floats, count: int, rng: np.random.Generator
) -> Floats:
    """k-means++ over the free rows, going on from `means`."""
    centres, gaps = list(means), squared_distances(rows, means).min(axis=1)
    while len(centres) < count:
        weights = (gaps * is_free).astype(np.float64) + 1e-12
        centres.append(rows[rng.choice(len(rows), p=weights / weights.sum())])
        gaps = np.minimum(gaps, ((rows - centres[-1]) ** 2).sum(axis=1))
    return np.array(centres)
