import numpy as np
import pytest

from bolt_core import BoltError
from bolt_workflow import OpenSetClassifier, fit, predict

UNREADABLE, UNLIKE = "empty or unreadable text", "unlike the known classes"
UNSURE = "confidence below the minimum"
TEXTS = ["a 0.1 0.9", "b 0.75 0.6", "c 0.95 0.2", "a 0.2 0.49996", "?!"]


@pytest.mark.parametrize(
    ("options", "reasons"),
    [
        ({}, [None, None, UNLIKE, None]),
        # Three in ten of the known scores 0.1 to 0.9 lie above 0.7.
        ({"false_reject": 0.3}, [None, UNLIKE, UNLIKE, None]),
        ({"false_reject": 0}, [None, None, None, None]),
        # The fourth confidence is shown as 0.5.
        ({"min_confidence": 0.5}, [None, None, UNLIKE, None]),
        ({"min_confidence": 0.7}, [None, UNSURE, UNLIKE, UNSURE]),
    ],
)
def test_each_rejection_has_its_reason(scripted, options, reasons):
    rows = predict(scripted, TEXTS, **options)
    assert [row["reason"] for row in rows] == [*reasons, UNREADABLE]
    assert [row["confidence"] for row in rows] == [0.9, 0.6, 0.2, 0.5, 0]
    for row in rows:
        assert row["is_unknown"] == bool(row["reason"])
        assert row["prediction"] == (None if row["reason"] else row["nearest"])
    assert predict(scripted.at(**options), TEXTS) == rows
    assert scripted.decide(TEXTS).is_unknown.sum() == 2


@pytest.mark.parametrize(
    "options",
    [{"false_reject": 5}, {"false_reject": -0.1}, {"min_confidence": 90}, {"top_k": 0}],
)
def test_a_value_out_of_range_is_refused(scripted, options):
    with pytest.raises(BoltError, match="must be"):
        predict(scripted, TEXTS, **options)


@pytest.mark.slow
def test_another_budget_gives_what_a_refit_would(demo):
    rows, texts = zip(*demo.labelled, strict=True), [text for text, _ in demo.test]
    data = dict(zip(("text", "label"), rows, strict=True))
    usual, strict = (fit(data, turns=0, false_reject=budget) for budget in (0.05, 0.3))
    moved = usual.at(false_reject=0.3).decide(texts).is_unknown
    assert moved.tolist() == strict.decide(texts).is_unknown.tolist()
    assert moved.sum() > usual.decide(texts).is_unknown.sum()


def test_predict_proba_by_hand(scripted):
    estimator = OpenSetClassifier()
    estimator.classifier_, estimator.classes_ = scripted, np.array([*"abc"])
    estimator.unknown_label_ = "unknown"
    expected = [[0.9, 0.075, 0.025], [0.1, 0.6, 0.3], [0.4, 0.4, 0.2]]
    assert estimator.predict_proba(TEXTS[:3]) == pytest.approx(np.array(expected))
    assert [*estimator.set_params(min_confidence=0.7).predict(TEXTS[:2])] == ["a", "unknown"]


@pytest.mark.slow
def test_predict_proba_agrees_with_predict(demo):
    estimator = OpenSetClassifier().fit(*zip(*demo.labelled, strict=True))
    texts = [text for text, _ in demo.test]
    chances, rows = estimator.predict_proba(texts), predict(estimator.classifier_, texts)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert chances.min() >= 0
    of_nearest = [own[int(row["nearest"])] for own, row in zip(chances, rows, strict=True)]
    assert of_nearest == [row["confidence"] for row in rows]
