import numpy as np
import pytest

from bolt_core import Access, BoltError, Labelled, TrainingSet, assert_contract, create_method, run
from bolt_core.building import method_spec
from bolt_encoders.class_names import as_words
from bolt_encoders.features import Features
from bolt_encoders.ngrams import ngram_counts
from bolt_encoders.self_training import balancing_bias, guess_labels

CLASSES, WIDTH = 4, 48
LETTERS = np.array(list("abcdefghijklmnopqrstuvwxyz"))


def features_of(rng, vectors):
    texts = tuple("".join(rng.choice(LETTERS, 12)) for _ in vectors)
    return Features(texts, vectors.astype(np.float32), ngram_counts(texts), vectors[:, :0])


def sample(rng, classes):
    """Noisy vectors around one axis for each class."""
    return features_of(rng, np.eye(WIDTH)[classes] + rng.normal(0, 0.12, (len(classes), WIDTH)))


def poor_seeds(rng):
    """Each lies nearly as close to the next class as to its own."""
    axes = np.eye(CLASSES, WIDTH)
    return features_of(rng, axes + 0.85 * np.roll(axes, 1, axis=0) + np.eye(CLASSES, WIDTH, 10))


def fitted(seeds, inbox, unknown=None):
    settings = {"false-reject": 0.05, "unknown-train": unknown is not None}
    method = create_method(method_spec("ostc-seeded"), "tfidf", settings)
    granted = {Access.UNLABELLED: inbox.texts, Access.LABEL_NAMES: tuple("1234")}
    data = TrainingSet(train=Labelled(seeds.texts, np.arange(4)), n_known=4, granted=granted)
    method.fit_features(data, seeds + inbox + unknown if unknown else seeds + inbox)
    return method


def test_contract():
    assert_contract("ostc-seeded", encoder="tfidf")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        *[(name, "card arrival") for name in ("card_arrival", "cardArrival", "CARD-ARRIVAL")],
        ("faq/ask_time", "faq ask time"),
        ("SECURITY", "security"),
        ("Sonstige_Unregelmässigkeiten", "sonstige unregelmässigkeiten"),
        *[(name, name) for name in ("iOS", "VAT", "Wi-Fi is down", "退款", "_")],
    ],
)
def test_a_name_is_read_as_words(name, words):
    assert as_words(name) == words


def test_balancing_moves_sizes_by_its_pull():
    logits = np.log(np.tile(np.float32([0.8, 0.2]), (100_000, 1)))
    assert balancing_bias(logits, 0) == pytest.approx([0, 0])
    # The odds r that it adds satisfy r = (r / (4 r)) ** pull.
    assert -np.diff(balancing_bias(logits, 0.5)) == pytest.approx(np.log(1 / 2), abs=1e-3)


def test_unlabelled_rows_mend_poor_seeds():
    rng = np.random.default_rng(0)
    truth = rng.choice(CLASSES, 900)
    seeds, inbox, new = poor_seeds(rng), sample(rng, truth[:600]), sample(rng, truth[600:])
    guesses, classifier = guess_labels(seeds + inbox, np.arange(CLASSES))
    assert ((new.vectors @ seeds.vectors.T).argmax(axis=1) == truth[600:]).mean() < 0.8
    assert (guesses.chances.argmax(axis=1) == truth[:600]).mean() > 0.9
    assert (classifier(new).chances.argmax(axis=1) == truth[600:]).mean() > 0.9


def test_skewed_classes_keep_their_sizes_and_an_absent_one_is_kept():
    rng, sizes = np.random.default_rng(0), [400, 150, 50, 0]
    method = fitted(sample(rng, np.arange(4)), sample(rng, np.repeat(np.arange(4), sizes)))
    assert method.details["guessed"] == pytest.approx(sizes, abs=30)
    assert (method.predict_features(sample(rng, np.full(100, 3))).nearest == 3).mean() > 0.9


def test_classes_with_many_examples_do_not_swallow_those_with_a_name():
    rng, truth = np.random.default_rng(0), np.arange(600) % 4
    labels = np.r_[:4, np.zeros(30, int)]
    names = features_of(rng, 0.3 * np.eye(4, WIDTH) + np.eye(4, WIDTH, 10))
    texts = sample(rng, np.r_[labels[4:], truth])
    # Real texts share a direction that names lack.
    texts.vectors[:, -1] += 1
    guesses, _ = guess_labels(names + texts, labels)
    assert (guesses.chances.argmax(axis=1) == 0).mean() == pytest.approx(0.25, abs=0.1)


def test_the_budget_holds_for_texts_like_the_inbox():
    rng = np.random.default_rng(0)
    method = fitted(poor_seeds(rng), sample(rng, np.arange(1000) % 4))
    known, off_topic = sample(rng, np.arange(2000) % 4), sample(rng, np.full(100, 30))
    assert method.predict_features(known).is_unknown.mean() == pytest.approx(0.05, abs=0.02)
    assert method.predict_features(off_topic).is_unknown.all()


def test_texts_like_the_unknown_examples_are_rejected():
    rng = np.random.default_rng(0)
    seeds, inbox = sample(rng, np.arange(4)), sample(rng, np.arange(400) % 4)
    near = np.eye(WIDTH)[0] + 0.7 * np.eye(WIDTH)[30] + rng.normal(0, 0.05, (105, WIDTH))
    examples, new = features_of(rng, near[:5]), features_of(rng, near[5:])
    assert fitted(seeds, inbox).predict_features(new).is_unknown.mean() < 0.5
    assert fitted(seeds, inbox, examples).predict_features(new).is_unknown.mean() > 0.9


def test_run_scores_it_from_the_names_alone():
    settings = {"names-only": True, "false-reject": 0}
    result = run("demo", "ostc-seeded", encoder="tfidf", kcr=1, settings=settings)
    assert result.access == ["label-names", "unlabelled"]
    assert result.metrics["acc"] > 2 * 100 / 12  # Twice chance, with no sense of meaning.


def test_one_class_is_refused():
    with pytest.raises(BoltError, match="needs two"):
        run("demo", "ostc-seeded", encoder="tfidf", kcr=0.05)
