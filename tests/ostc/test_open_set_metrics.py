import numpy as np
import pytest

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


def test_scores_may_be_infinite():
    it = outcome([0, 0, 1, 1], [0] * 4, [-np.inf, 3, 2, np.inf], n_known=1)
    assert (metrics.auroc(it), metrics.fpr95(it)) == (75, 50)


@pytest.mark.filterwarnings("error")
def test_one_row_a_class_is_no_cause_for_a_warning():
    it = outcome(range(30), [*range(29), -1], range(30), n_known=29)
    assert metrics.accuracy(it) == metrics.macro_f1(it) == metrics.matthews(it) == 100
