"""What ostc-fast leaves to held-out rows: its experts' weights, its confidence and its floor."""

import csv

import numpy as np
import pytest

from bolt_core import Labelled, TrainingSet, create_method, load_dataset
from bolt_core.building import method_spec
from bolt_encoders.features import Features
from bolt_encoders.kernel import Kernel
from bolt_encoders.kernel_ridge import KernelRidgeSolver
from bolt_encoders.ngrams import ngram_counts
from bolt_ostc.experts import layer_scaling, standardised
from bolt_ostc.ridge_classifier import Scores
from bolt_ostc.stacking import softmax_weights
from bolt_ostc.support_floor import SupportFloor
from bolt_workflow import fit

LETTERS = np.array(list("abcdefghijklmnopqrstuvwxyz"))


def sample(rng, labels, telling, noise=0.2):
    """Features of which only the view `telling` knows the class."""
    views = {
        name: rng.normal(scale=noise, size=(len(labels), 16)) for name in ("vectors", "layers")
    }
    texts = ["".join(rng.choice(LETTERS, 10)) for _ in labels]
    if telling == "ngrams":
        texts = [f"{text} {LETTERS[label] * 5}" for text, label in zip(texts, labels, strict=True)]
    else:
        views[telling] += np.eye(16)[labels]
    vectors, layers = (view.astype(np.float32) for view in views.values())
    return Features(tuple(texts), vectors, ngram_counts(texts), layers)


def fitted(features, labels, **settings):
    method = create_method(method_spec("ostc-fast"), "tfidf", settings)
    data = TrainingSet(train=Labelled(features.texts, labels), n_known=labels.max() + 1)
    method.fit_features(data, features)
    return method


def test_softmax_weights_by_hand():
    # The second class is right three times in four, so its log odds are ln 3.
    constant = np.tile([0.0, 1], (400, 1))
    weights = softmax_weights([constant], (np.arange(400) % 4 > 0).astype(int), [0], [100])
    assert weights == pytest.approx([np.log(3)], abs=1e-2)


@pytest.mark.parametrize("landmarks", [None, np.array([0, 3])])
def test_balanced_classes_by_hand(landmarks):
    # Three copies of one row weigh 2/3 each and the lone row 2, so both outputs are 2 / (2 + 1).
    rows, labels = np.eye(2, dtype=np.float32)[[0, 0, 0, 1]], np.array([0, 0, 0, 1])
    solver = KernelRidgeSolver(rows, labels, [np.array([1])], 0, 1, is_balanced=True)
    regression, held_out = solver.solve() if landmarks is None else solver.solve_with(landmarks)
    np.testing.assert_allclose(regression(rows[2:]), np.eye(2) * 2 / 3, atol=1e-3)
    np.testing.assert_allclose(held_out.values, [[(4 / 3) / (4 / 3 + 1), 0]], atol=1e-3)


@pytest.mark.parametrize("telling", ["vectors", "ngrams", "layers"])
def test_the_view_that_knows_the_class_gets_the_most_weight(telling):
    rng, labels = np.random.default_rng(0), np.arange(300) % 3
    method = fitted(sample(rng, labels, telling), labels)
    shares = method.details["shares"]
    assert max(shares, key=shares.get) == telling
    assert np.mean(method.predict_features(sample(rng, labels, telling)).nearest == labels) > 0.95


def test_held_out_rows_get_as_much_from_the_inner_layers_as_new_texts():
    # These wide layers know nothing of the class, so no row should be marked up or down.
    rng, labels = np.random.default_rng(0), np.arange(40) % 2
    layers = rng.normal(size=(240, 1536)).astype(np.float32)
    rows = standardised(layers, *layer_scaling(layers[:40]))
    solver = KernelRidgeSolver(rows[:40], labels, list(np.arange(40)[:, None]), 2, 0.35)
    regression, held_out = solver.solve()
    own = held_out.values[np.arange(40), labels].mean()
    assert own == pytest.approx(regression(rows[40:]).mean(), abs=0.05)


def test_a_given_weight_of_ngrams_is_kept():
    rng, labels = np.random.default_rng(0), np.arange(60) % 3
    assert (
        fitted(sample(rng, labels, "vectors"), labels, wording=0.7).details["shares"]["ngrams"]
        == 0.7
    )


def test_confidence_is_the_chance_of_being_right():
    rng = np.random.default_rng(0)
    labels, truth = (rng.choice(4, rows, p=[0.6, 0.25, 0.1, 0.05]) for rows in (800, 4000))
    method = fitted(sample(rng, labels, "vectors", noise=0.6), labels)
    answer = method.predict_features(sample(rng, truth, "vectors", noise=0.6))
    is_right, bins = answer.nearest == truth, (answer.confidence * 10).astype(int)
    assert 0.5 < is_right.mean() < 0.85
    assert np.abs(np.bincount(bins, answer.confidence - is_right)).sum() / len(truth) < 0.05
    np.testing.assert_allclose(answer.probabilities.sum(axis=1), 1, atol=1e-5)


def test_a_text_without_support_scores_above_every_known_one():
    support = np.linspace(0.3, 1, 200)
    floor = SupportFloor.fit(Scores(np.linspace(3, 0, 200), support[:, None], support))
    scores = floor(Scores(np.array([1, 1, 0.2]), np.zeros((3, 1)), np.array([0, 0.3, 0.9])))
    assert scores[0] > 3 > scores[1] > 2.9
    assert scores[2] == 0.2


@pytest.mark.slow
def test_vague_examples_of_unknown_texts_do_not_switch_rejection_off():
    demo = load_dataset("demo").train
    # Half of every class is marked unknown, so that known texts often look like the marked ones.
    labels = [label if row % 2 else "other" for row, label in enumerate(demo.labels)]
    classifier = fit(demo.texts, labels, unknown_label="other", turns=0)
    assert classifier.model.method.calibration_.threshold > 1
    assert (
        classifier.columns(["Who won the cup?", "Tell me about penguins"])["is_unknown"]
        == [True] * 2
    )


@pytest.mark.parametrize("backlog", [0, 600])
def test_vague_tweets_marked_unknown_leave_off_topic_texts_unknown(mirror, backlog):
    path = mirror.parent / "field" / "airline_tweets.csv"
    if not path.exists():
        pytest.skip("needs field/airline_tweets.csv beside the benchmark data")
    with path.open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream))
    traffic = [row["text"] for row in rows[300 : 300 + backlog]] or None
    classifier = fit(rows[:300], unlabeled=traffic, unknown_label="Can't Tell", turns=0)
    for budget in (0.001, 0.01, 0.05, 0.2):
        answers = classifier.columns(["Who won the cup?", "you lost my bag"], false_reject=budget)
        assert answers["prediction"] == [None, "Lost Luggage"]


@pytest.mark.slow
@pytest.mark.parametrize("has_traffic", [False, True])
def test_templates_promise_no_rate_and_accept_another_word_order(has_traffic, caplog):
    things = [
        f"{room} {thing}"
        for room in ("hall", "porch", "garage")
        for thing in ("light", "fan", "radio")
    ]
    states = ("on", "off")
    rows = [(f"turn {state} the {thing}", state) for state in states for thing in things]
    traffic = [f"turn the {thing} {state}" for state in states for thing in things]
    classifier = fit(*zip(*rows, strict=True), unlabeled=traffic if has_traffic else None)
    assert classifier.expectations["false_reject"] is None
    assert classifier.expectations["trade_off"] == []
    assert caplog.text.count("no rejection rate can be promised") == 1
    answers = classifier.columns(["turn the light off", "who won the cup"])
    assert answers["prediction"] == ["off", None]


def test_a_sharpness_near_zero_gives_the_straight_kernel():
    rows = np.array([[1, 0], [0.6, 0.8]], dtype=np.float32)
    np.testing.assert_allclose(Kernel(rows, 1e-7)(rows), [[1, 0.6], [0.6, 1]], atol=1e-6)
