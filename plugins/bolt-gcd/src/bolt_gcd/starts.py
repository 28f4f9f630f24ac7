"""First clusters for k-means to refine. They miss fewer classes than those of k-means++ do."""

import numpy as np
from scipy.sparse import csr_array

from bolt_core.arrays import Floats, Ints
from bolt_core.predictions import NONE
from bolt_gcd.balancing import balanced_kmeans
from bolt_gcd.sizes import ClassSizes
from bolt_gcd.ward import agglomerate, small_groups

_GROUPS_A_CLUSTER = 8
# A merged group is charged for its log size past this many deviations above the mean size.
_FREE_DEVIATIONS, _PRICE_OF_SIZE, _LEAST_PRICED_VARIANCE = 0.7, 0.03, 0.02
_STEPS_OF_A_START, _WEIGHT_OF_AGREEMENT = 3, 0.5
# A consensus adds a column for each new class of each start, which every later step pays for.
_MOST_CONSENSUS_COLUMNS = 1024


def known_or_new(labels: Ints, support: Floats, walk: csr_array, sizes: ClassSizes) -> Ints:
    """Put as many unlabelled rows in known classes as `sizes` expects, and the rest in one cluster.

    A row is likelier to be known, the more `support` and labels there are around it.
    """
    is_free, known = labels == NONE, sizes.n_known
    clusters = np.where(is_free, known, labels)
    if known:
        chances = np.maximum(support, 0)
        chances[~is_free] = np.eye(known)[labels[~is_free]]
        chances = walk @ (walk @ chances)
        likeness = chances.max(axis=1) * np.sqrt(walk @ (walk @ (~is_free).astype(np.float32)))
        free = np.flatnonzero(is_free)
        taken = free[np.argsort(-likeness[free])[: round(sizes.share_known * len(free))]]
        clusters[taken] = chances[taken].argmax(axis=1)
    return clusters


def ward_start(rows: Floats, clusters: Ints, sizes: ClassSizes, rng: np.random.Generator) -> Ints:
    """Divide the rows of the new clusters afresh: into too many groups, which are merged down."""
    is_new, count = clusters >= sizes.n_known, sizes.count - sizes.n_known
    if not is_new.any():
        return clusters
    new = rows[is_new]
    free_size = len(new) / count * np.exp(_FREE_DEVIATIONS * sizes.variance**0.5)
    price = _PRICE_OF_SIZE / (sizes.variance + _LEAST_PRICED_VARIANCE)

    def size_cost(size: Floats) -> Floats:
        cost: Floats = price * size * np.log(np.maximum(size / free_size, 1)) ** 2
        return cost

    groups = small_groups(new, _GROUPS_A_CLUSTER * count, rng)
    level = next(level for level in agglomerate(new, groups, size_cost) if level.count <= count)
    divided = clusters.copy()
    divided[is_new] = sizes.n_known + np.unique(level.owner[groups], return_inverse=True)[1]
    return divided


def consensus_start(
    rows: Floats,
    labels: Ints,
    clusters: Ints,
    sizes: ClassSizes,
    balance: float,
    starts: int,
    rng: np.random.Generator,
) -> Ints:
    """A `ward_start` in which rows are closer, the more of several others put them together."""
    starts = min(starts, _MOST_CONSENSUS_COLUMNS // max(sizes.count - sizes.n_known, 1))
    if starts <= 1:
        return ward_start(rows, clusters, sizes, rng)
    tries = (ward_start(rows, clusters, sizes, rng) for _ in range(starts))
    found = [balanced_kmeans(rows, labels, t, sizes, balance, _STEPS_OF_A_START) for t in tries]
    marks = np.eye(sizes.count, dtype=np.float32)[:, sizes.n_known :]
    marks *= _WEIGHT_OF_AGREEMENT / starts**0.5
    return ward_start(np.hstack([rows, *(marks[each] for each in found)]), found[0], sizes, rng)
