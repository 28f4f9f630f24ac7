"""Spherical k-means with labelled rows pinned, and cluster sizes pulled towards expectations."""

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_core.predictions import NONE
from bolt_encoders.vectors import class_means, unit
from bolt_gcd.sizes import ClassSizes

_TEMPERATURE = 0.05
_SINKHORN_STEPS = 5


def balanced_kmeans(
    rows: Floats, labels: Ints, start: Ints, sizes: ClassSizes, balance: float, steps: int = 8
) -> Ints:
    """Refine the clusters `start`. Rows whose label is not `NONE` stay where they are.

    The surer `sizes` is of a cluster's size, the harder it is pulled there, as in unbalanced
    optimal transport.
    """
    free, pull = labels == NONE, balance / (balance + sizes.variances())
    clusters, movable = start.copy(), rows[free]
    boost = np.ones(sizes.count, dtype=np.float32)
    for _ in range(steps):
        means = class_means(rows, clusters, sizes.count)
        members = np.bincount(clusters, minlength=sizes.count)
        cosines = cosines_to_others(movable, clusters[free], means, members)
        affinity = np.exp((cosines - 1) / _TEMPERATURE)
        expected = sizes.expected(clusters) + 1e-3
        for _ in range(_SINKHORN_STEPS):
            held = boost * (1 / (affinity @ boost) @ affinity) + 1e-3
            wanted = pull * np.log(boost * expected / held)
            boost = np.exp(np.clip(wanted, -20, 20), dtype=np.float32)
        clusters[free] = (affinity * boost).argmax(axis=1)
    return clusters


def cosines_to_others(rows: Floats, clusters: Ints, means: Floats, members: Ints) -> Floats:
    """Each unit row's cosine to each cluster's mean. It is left out of its own, unless it is alone.

    A row would otherwise hold itself in a small cluster, however unlike the rest it is.
    """
    cosines: Floats = rows @ unit(means).T
    own = np.flatnonzero(members[clusters] > 1)
    length = (members * np.linalg.norm(means, axis=1))[clusters[own]]
    along = length * cosines[own, clusters[own]]
    without = np.sqrt(np.maximum(length**2 - 2 * along + 1, 1e-6))
    cosines[own, clusters[own]] = np.clip((along - 1) / without, -1, 1)
    return cosines
