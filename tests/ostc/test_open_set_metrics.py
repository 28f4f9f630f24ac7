import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from bolt_core import OpenSetPrediction, Outcome
from bolt_ostc import metrics


def outcome(truth, labels, scores, n_known):
    labels = np.array(labels)
    answer = OpenSetPrediction(np.maximum(labels, 0), labels < 0, np.array(scores, dtype=float))
    return Outcome(np.array(truth), n_known, answer)


def test_by_hand():
    # Class 2 is known but neither occurs nor is predicted, so no mean counts it.
    it = outcome([0, 0, 1, 1, 3, 4], [0, -1, 1, 1, -1, 1], [1, 5, 2, 3, 6, 4], n_known=3)
    assert metrics.accuracy(it) == pytest.approx(400 / 6)
    assert metrics.known_f1(it) == pytest.approx((200 / 3 + 80) / 2)
    assert metrics.unknown_f1(it) == 50
    assert metrics.macro_f1(it) == pytest.approx((200 / 3 + 80 + 50) / 3)
    assert metrics.matthews(it) == pytest.approx(25)
    assert metrics.auroc(it) == 87.5
    assert metrics.aupr(it) == pytest.approx(100 * (1 + 2 / 3) / 2)
    assert metrics.fpr95(it) == 25


def test_tied_scores_are_interpolated():
    it = outcome([0, 0, 1, 1], [0] * 4, [7] * 4, n_known=1)
    assert (metrics.fpr90(it), metrics.auroc(it), metrics.matthews(it)) == (
        pytest.approx(90),
        50,
        0,
    )


def test_without_unknown_rows_their_metrics_are_undefined():
    it = outcome([0, 1], [0, -1], [1, 2], n_known=2)
    undefined = [metrics.unknown_f1, metrics.matthews, metrics.auroc, metrics.aupr, metrics.fpr95]
    assert [metric(it) for metric in undefined] == [None] * 5


@given(st.integers(0, 1000))
def test_against_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truth, labels = np.r_[0, 5, rng.integers(6, size=20)], rng.integers(-1, 4, size=22)
    scores, unknown = rng.integers(8, size=22), truth >= 4
    it = outcome(truth, labels, scores, n_known=4)
    ours = [
        metric(it) / 100
        for metric in (metrics.macro_f1, metrics.matthews, metrics.auroc, metrics.aupr)
    ]
    assert ours == pytest.approx(
        [
            reference.f1_score(np.where(unknown, -1, truth), labels, average="macro"),
            reference.matthews_corrcoef(unknown, labels < 0),
            reference.roc_auc_score(unknown, scores),
            reference.average_precision_score(unknown, scores),
        ]
    )
