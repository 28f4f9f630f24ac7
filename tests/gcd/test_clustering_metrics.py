import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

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


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 5)), min_size=1, max_size=30))
def test_against_scikit_learn(pairs):
    truth, clusters = zip(*pairs, strict=True)
    it = outcome(truth, clusters, n_known=2)
    assert metrics.adjusted_rand_index(it) == pytest.approx(
        100 * reference.adjusted_rand_score(truth, clusters)
    )
    assert metrics.normalised_mutual_information(it) == pytest.approx(
        100 * reference.normalized_mutual_info_score(truth, clusters), abs=1e-9
    )
