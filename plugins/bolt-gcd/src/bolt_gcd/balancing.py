"""Spherical k-means with labelled rows pinned, and cluster sizes pulled towards expectations."""

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_core.predictions import NONE
from bolt_encoders.vectors import class_means, unit

_TEMPERATURE = 0.05
_LLOYD_STEPS, _SINKHORN_STEPS = 8, 5
# Variances of log class size: what clustering adds to even classes, and the least believed.
_CLUSTERING_VARIANCE, _LEAST_VARIANCE = 0.2, 0.05


def balanced_kmeans(
    rows: Floats, labels: Ints, start: Ints, balance: float, share_known: float | None = None
) -> Ints:
    """Refine the clusters `start`. Rows whose label is not `NONE` stay where they are.

    The pull weakens as the labelled classes, or the starting clusters, differ in size. Classes are
    expected to be alike in all, unless the `share_known` of the free rows is given.
    """
    free = labels == NONE
    count = int(start.max()) + 1
    pinned = np.bincount(labels[~free], minlength=count)
    known = pinned[pinned > 0]
    expected = np.full(count, len(rows) / count)
    expected[: len(known)] *= known / known.mean() if len(known) else 1
    if share_known is not None and 0 < len(known) < count:
        expected[:] = (1 - share_known) * free.sum() / (count - len(known))
        expected[: len(known)] = known + share_known * free.sum() * known / known.sum()
    variance = max(
        np.log(known).var() if len(known) > 1 else 0,
        np.log(np.maximum(np.bincount(start), 1)).var() - _CLUSTERING_VARIANCE,
        _LEAST_VARIANCE,
    )
    pull = balance / (balance + variance)

    clusters, movable = start.copy(), rows[free]
    boost = np.ones(count, dtype=np.float32)
    for _ in range(_LLOYD_STEPS):
        affinity = np.exp((movable @ unit(class_means(rows, clusters, count)).T - 1) / _TEMPERATURE)
        for _ in range(_SINKHORN_STEPS):
            sizes = boost * (1 / (affinity @ boost) @ affinity) + pinned + 1e-3
            wanted = pull * np.log(boost * expected / sizes)
            boost = np.exp(np.clip(wanted - wanted.mean(), -20, 20), dtype=np.float32)
        clusters[free] = (affinity * boost).argmax(axis=1)
    return clusters
