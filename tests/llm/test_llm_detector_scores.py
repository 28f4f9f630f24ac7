from math import e

import numpy as np
import pytest
import torch
from pytorch_ood import detector as library

from bolt_core import create_method
from bolt_core.building import method_spec
from bolt_llm.openset.detector import Reference
from bolt_llm.openset.openmax import unknown_probability
from bolt_ostc.scorers.scorer import Outputs

RNG = np.random.default_rng(0)
LABELS = np.arange(240) % 4
HEAD = np.eye(4, 6, dtype=np.float32)


def outputs(features):
    features = features.astype(np.float32)
    return Outputs(features, features @ HEAD.T)


TRAIN = outputs(RNG.normal(size=(240, 6)) + 7 * HEAD[LABELS])
TEST = outputs(3 * RNG.normal(size=(40, 6)))


def fitted(name, labels=LABELS):
    method = create_method(method_spec(f"llm-{name}"), "tfidf")
    return method.fit_score(Reference(*TRAIN, labels))


@pytest.mark.parametrize(
    ("name", "theirs"),
    [
        ("msp", library.MaxSoftmax),
        ("energy", library.EnergyBased),
        ("entropy", library.Entropy),
        ("maxlogit", library.MaxLogit),
    ],
)
def test_logit_scores_equal_pytorch_oods(name, theirs):
    expected = theirs(None).predict_logits(torch.tensor(TEST.logits)).numpy()
    assert fitted(name)(TEST) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "theirs", "factor"),
    # Theirs halves the distance, and does not divide the scatter by the 240 rows.
    [("mahalanobis", library.Mahalanobis(None), 2 * 240), ("knn", library.KNN(None, k=5), 1)],
)
def test_feature_scores_equal_pytorch_oods(name, theirs, factor):
    theirs.fit_features(torch.tensor(TRAIN.features), torch.tensor(LABELS))
    expected = factor * theirs.predict_features(torch.tensor(TEST.features)).numpy()
    assert fitted(name)(TEST) == pytest.approx(expected, rel=3e-3)


def test_openmax_equals_pytorch_oods_on_a_batch_where_every_class_wins():
    theirs = library.OpenMax(None).fit_logits(torch.tensor(TRAIN.logits), torch.tensor(LABELS))
    expected = theirs.predict_logits(torch.tensor(TEST.logits)).numpy()
    ours = fitted("openmax")
    alone = [ours(outputs(row[None]))[0] for row in TEST.features]
    assert alone == pytest.approx(expected, abs=2e-3)


def test_openmax_by_hand():
    # The top logit gives up all of its 0.5, and the second half of its 1.
    score = unknown_probability(np.array([[2.0, 4, 1]]), np.array([[1, 0.5, 1]]), revised=2)
    assert score[0] == pytest.approx(e**3 / (e + e**2 + e + e**3))


def test_openmax_leaves_out_misclassified_rows():
    spoilt = Reference(*outputs(np.vstack([TRAIN.features, 50 * HEAD[1]])), np.append(LABELS, 0))
    method = create_method(method_spec("llm-openmax"), "tfidf")
    assert method.fit_score(spoilt)(TEST) == pytest.approx(fitted("openmax")(TEST))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("msp", 0),
        ("tempscale", 0),
        ("entropy", 0),
        ("klmatching", 0),
        ("gen", 0),
        ("energy", -2),
        ("maxlogit", -2),
    ],
)
def test_adding_a_constant_to_the_logits(name, change):
    score = fitted(name)
    assert score(TEST._replace(logits=TEST.logits + 2)) - score(TEST) == pytest.approx(
        np.full(40, change), abs=1e-4
    )


def test_logitnorm_ignores_scale():
    logits = np.array([[3.0, -4], [30, -40]])
    assert fitted("logitnorm")(Outputs(None, logits)) == pytest.approx([-6, -6])


def test_temperature_softens_an_overconfident_classifier():
    often_wrong = np.where(np.arange(240) < 120, LABELS, (LABELS + 1) % 4)
    assert (fitted("tempscale", often_wrong)(TEST) > fitted("msp")(TEST)).all()


def test_kl_matching_scores_a_template_zero():
    templates = Outputs(None, np.log([[0.8, 0.2], [0.4, 0.6]]))
    method = create_method(method_spec("llm-klmatching"), "tfidf")
    score = method.fit_score(Reference(None, templates.logits, np.array([0, 1])))
    assert score(templates) == pytest.approx([0, 0], abs=1e-9)
    even = score(Outputs(None, np.zeros((1, 2))))
    assert even[0] == pytest.approx(0.5 * np.log(0.5 / 0.4) + 0.5 * np.log(0.5 / 0.6))
