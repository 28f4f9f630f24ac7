import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from bolt_core import Access, Labelled, TrainingSet, assert_contract, create_method
from bolt_core.building import method_spec
from bolt_encoders.features import Features
from bolt_encoders.fold_ridge import FoldRidge
from bolt_encoders.ngrams import ngram_counts
from bolt_encoders.pseudo_labels import Signs
from bolt_encoders.trust import Trust

KNOWN, NEW, OFF_TOPIC, WIDTH = 4, 4, 5, 48
LETTERS = np.array(list("abcdefghijklmnopqrstuvwxyz"))


def sample(rng, classes, style=0.0, letters=12):
    """Noisy vectors around a direction for each class. The new class lies near class 0."""
    centres = np.eye(6, WIDTH)
    centres[NEW] = 0.8 * centres[0] + 0.6 * centres[NEW]
    vectors = centres[classes] + rng.normal(scale=0.16, size=(len(classes), WIDTH))
    vectors[:, -1] += style
    texts = tuple("".join(rng.choice(LETTERS, letters + rng.integers(5))) for _ in classes)
    return Features(texts, vectors.astype(np.float32), ngram_counts(texts), vectors[:, :0])


def fitted(name, labelled, labels, traffic):
    method = create_method(method_spec(name), "tfidf", {"false-reject": 0.05})
    granted = {Access.UNLABELLED: traffic.texts} if name == "ostc-semi" else {}
    data = TrainingSet(train=Labelled(labelled.texts, labels), n_known=KNOWN, granted=granted)
    method.fit_features(data, labelled + traffic if granted else labelled)
    return method


@pytest.fixture
def world():
    rng, labels = np.random.default_rng(0), np.arange(400) % KNOWN
    return rng, sample(rng, labels), labels


def test_contract():
    assert_contract("ostc-semi", encoder="tfidf")


def test_a_fold_is_left_out_as_by_a_refit():
    rng = np.random.default_rng(0)
    rows, targets = rng.normal(size=(30, 5)).astype(np.float32), rng.normal(size=(30, 2))

    def refit(left_out):
        kept = np.delete(np.arange(30), left_out)
        return np.linalg.solve(rows[kept].T @ rows[kept] + np.eye(5), rows[kept].T @ targets[kept])

    ridge, fold = FoldRidge.of(rows, 1), np.array([3, 11, 12])
    np.testing.assert_allclose(ridge.without(fold).coefficients(targets), refit(fold), atol=1e-4)
    np.testing.assert_allclose(ridge.leave_one_out(targets)[7], rows[7] @ refit([7]), atol=1e-4)


def test_trust_by_hand():
    # Of four unlabelled rows two are sure, and both are scarcer than the sure labelled rows.
    doubt = np.array([0, 1, 2, 3, 0, 0, 9, 9.0])
    unknown = np.array([0, 0, 0.2, 0.2, 0.3, 0.3, 0.3, 0.3])
    trust = Trust.of(Signs(doubt, np.arange(8.0), unknown, np.ones((8, 1))), np.ones(8), 4)
    assert (trust.evidence, trust.shift) == pytest.approx((0.2 / (0.1 * 0.5**0.5), 1))
    assert [Trust(*each).share for each in [(9, 1), (9, 0.15), (1, 0), (-1, 0)]] == pytest.approx(
        [0, 0.5, 0.5, 0]
    )


def test_traffic_shows_a_new_class_that_passes_for_a_known_one(world):
    rng, labelled, labels = world
    traffic, truth = sample(rng, np.arange(800) % 5), np.arange(2500) % 5
    test, off_topic = sample(rng, truth), sample(rng, np.full(200, OFF_TOPIC))
    fast, semi = (fitted(name, labelled, labels, traffic) for name in ("ostc-fast", "ostc-semi"))
    without, answer = fast.predict_features(test), semi.predict_features(test)
    assert (
        roc_auc_score(truth == NEW, answer.score) > roc_auc_score(truth == NEW, without.score) + 0.1
    )
    assert 0.02 < answer.is_unknown[truth != NEW].mean() < 0.07
    assert semi.predict_features(off_topic).is_unknown.mean() > 0.9


@pytest.mark.parametrize(
    ("shares", "style"),
    [([1, 1, 1, 1], {"style": 0.5}), ([1, 1, 1, 1], {"letters": 40}), ([12, 3, 1, 0], {})],
)
def test_traffic_of_another_style_or_other_shares_does_no_harm(world, shares, style):
    rng, labelled, labels = world
    classes = rng.choice(KNOWN, 2800, p=np.divide(shares, sum(shares)))
    traffic, test = sample(rng, classes[:800], **style), sample(rng, classes[800:], **style)
    fast, semi = (
        fitted(name, labelled, labels, traffic).predict_features(test).is_unknown.mean()
        for name in ("ostc-fast", "ostc-semi")
    )
    assert semi < fast + 0.02


@pytest.mark.parametrize("rows", [0, 3, 400])
def test_without_texts_of_its_own_the_traffic_changes_nothing(world, rows):
    rng, labelled, labels = world
    test, repeated = sample(rng, np.arange(50) % 5), labelled.take(slice(rows))
    fast, semi = (fitted(name, labelled, labels, repeated) for name in ("ostc-fast", "ostc-semi"))
    assert semi.details["traffic"] == {"rows": 0, "trust": 0}
    assert semi.predict_features(test).score.tolist() == fast.predict_features(test).score.tolist()
