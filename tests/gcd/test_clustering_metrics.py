import numpy as np
import pytest

from bolt_core import ClusterPrediction, Outcome
from bolt_gcd import metrics


def outcome(truth, clusters, n_known):
    return Outcome(
        np.array(truth), n_known, ClusterPrediction(np.array(clusters), np.array(clusters))
    )


def test_micro_and_macro_by_hand():
    it = outcome([0] * 8 + [1] * 2 + [2] * 5, [7] * 10 + [3] * 4 + [7], n_known=2)
    assert metrics.accuracy(it) == 80
    assert (metrics.known_accuracy(it), metrics.known_accuracy_macro(it)) == (80, 50)
    assert (metrics.new_accuracy(it), metrics.new_accuracy_macro(it), metrics.h_score(it)) == (
        80,
        80,
        80,
    )


def test_unassigned_rows_are_never_hits():
    assert metrics.accuracy(outcome([0, 0, 1, 1], [0, 0, -1, -1], n_known=1)) == 50


def test_without_new_classes_their_metrics_are_undefined():
    it = outcome([0, 1], [1, 0], n_known=2)
    assert (metrics.accuracy(it), metrics.new_accuracy(it), metrics.h_score(it)) == (
        100,
        None,
        None,
    )


def test_rand_index_and_mutual_information_by_hand():
    it = outcome([0, 0, 1, 1], [5, 5, 6, 7], n_known=1)
    # Of six pairs, two share a class and one a cluster too, where chance gives a third of one.
    assert metrics.adjusted_rand_index(it) == pytest.approx(100 * (1 - 1 / 3) / (1.5 - 1 / 3))
    # The clusters hold 1.5 bits, which tell the classes' one bit.
    assert metrics.normalised_mutual_information(it) == pytest.approx(100 / 1.25)


@pytest.mark.filterwarnings("error")
def test_one_row_a_cluster_is_no_cause_for_a_warning():
    it = outcome(range(30), range(30), n_known=2)
    assert metrics.adjusted_rand_index(it) == 100
    assert metrics.normalised_mutual_information(it) == pytest.approx(100)
