"""Clustering metrics, in percent.

For the GCD accuracies, clusters are matched one to one with classes, so that as many rows as
possible are in their class's cluster. That one Hungarian matching serves all of them, and an
unassigned row is always wrong. `nmi` divides the mutual information by the arithmetic mean of the
two entropies.
"""

from functools import lru_cache

import numpy as np
from scipy.optimize import linear_sum_assignment

from bolt_core.arrays import Ints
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
    # Imported on use: it is slow to load, and `bolt discover` needs only `accuracy`.
    from sklearn.metrics import adjusted_rand_score

    return 100 * float(adjusted_rand_score(outcome.truth, outcome.prediction.cluster))


def normalised_mutual_information(outcome: ClusterOutcome) -> float:
    """Mutual information over the arithmetic mean of the two entropies."""
    from sklearn.metrics import normalized_mutual_info_score

    return 100 * float(normalized_mutual_info_score(outcome.truth, outcome.prediction.cluster))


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
