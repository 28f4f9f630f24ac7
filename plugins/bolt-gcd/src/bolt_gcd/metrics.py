"""Clustering metrics, in percent. One Hungarian matching serves all the accuracies."""

from functools import lru_cache

import numpy as np
from scipy.optimize import linear_sum_assignment

from bolt_core.arrays import Floats, Ints
from bolt_core.predictions import NONE, ClusterPrediction, Outcome

ClusterOutcome = Outcome[ClusterPrediction]


def accuracy(outcome: ClusterOutcome) -> float | None:
    return _micro(outcome, slice(None))


def known_accuracy(outcome: ClusterOutcome) -> float | None:
    return _micro(outcome, slice(outcome.n_known))


def new_accuracy(outcome: ClusterOutcome) -> float | None:
    return _micro(outcome, slice(outcome.n_known, None))


def known_accuracy_macro(outcome: ClusterOutcome) -> float | None:
    return _macro(outcome, slice(outcome.n_known))


def new_accuracy_macro(outcome: ClusterOutcome) -> float | None:
    return _macro(outcome, slice(outcome.n_known, None))


def h_score(outcome: ClusterOutcome) -> float | None:
    known, new = known_accuracy(outcome), new_accuracy(outcome)
    if known is None or new is None:
        return None
    return 2 * known * new / (known + new) if known + new else 0.0


def adjusted_rand_index(outcome: ClusterOutcome) -> float:
    def pairs(counts: Ints) -> float:
        return float((counts * (counts - 1) / 2).sum())

    table = _contingency(outcome)
    in_clusters, in_classes = pairs(table.sum(axis=1)), pairs(table.sum(axis=0))
    by_chance = in_clusters * in_classes / max(pairs(table.sum(keepdims=True)), 1)
    room = (in_clusters + in_classes) / 2 - by_chance
    return 100 * (pairs(table) - by_chance) / room if room else 100.0


def normalised_mutual_information(outcome: ClusterOutcome) -> float:
    """Mutual information over the arithmetic mean of the two entropies."""

    def entropy(counts: Ints) -> float:
        shares: Floats = counts[counts > 0] / counts.sum()
        return float(-shares @ np.log(shares))

    table = _contingency(outcome)
    separate = entropy(table.sum(axis=1)) + entropy(table.sum(axis=0))
    return 200 * max(separate - entropy(table), 0) / separate if separate else 100.0


def _micro(outcome: ClusterOutcome, classes: slice) -> float | None:
    hits, sizes = (counts[classes].sum() for counts in _hits_and_sizes(outcome))
    return 100 * float(hits / sizes) if sizes else None


def _macro(outcome: ClusterOutcome, classes: slice) -> float | None:
    hits, sizes = (counts[classes] for counts in _hits_and_sizes(outcome))
    return 100 * float(np.mean(hits[sizes > 0] / sizes[sizes > 0])) if sizes.any() else None


@lru_cache(maxsize=1)
def _hits_and_sizes(outcome: ClusterOutcome) -> tuple[Ints, Ints]:
    table = _contingency(outcome)
    # Unassigned rows are not a cluster, so no class can be matched to them.
    assigned = table[1:] if (outcome.prediction.cluster == NONE).any() else table
    clusters, classes = linear_sum_assignment(assigned, maximize=True)
    hits = np.zeros(table.shape[1], dtype=np.int64)
    hits[classes] = assigned[clusters, classes]
    return hits, table.sum(axis=0)


def _contingency(outcome: ClusterOutcome) -> Ints:
    """Rows counted by (cluster, class), with clusters in the order of their ids."""
    ids, positions = np.unique(outcome.prediction.cluster, return_inverse=True)
    table = np.zeros((len(ids), outcome.truth.max() + 1), dtype=np.int64)
    np.add.at(table, (positions, outcome.truth), 1)
    return table
