import numpy as np
import pytest

from bolt_core import BoltError
from bolt_workflow import Classifier, fit
from bolt_workflow.examples import read_examples
from bolt_workflow.seeds import are_seeds

PHRASES = ("{}", "Questions about {}", "Help with {}", "A problem with {}", "{} please", "On {}")


def phrased(classes, count):
    rows = [(each.format(name.replace("_", " ")), name) for name in classes for each in PHRASES]
    return [row for at, row in enumerate(rows) if at % len(PHRASES) < count]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "label\ncard_arrival\nlostCard\n"),
        ("a.csv", "\ufeffName\r\ncard_arrival\r\n\r\nlostCard\r\n"),
        ("a.txt", "card_arrival\nlostCard\n"),
        ("a.json", '["card_arrival", "lostCard"]'),
        ("a.csv", "text,label\n,card_arrival\n,lostCard\n"),
        ("a.csv", "text,label\ncard_arrival,card_arrival\nlostCard,lostCard\n"),
        ("a.csv", "intent,description\ncard_arrival,card arrival\nlostCard,\n"),
    ],
)
def test_names_are_read_as_words(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    examples = read_examples(tmp_path / name)
    assert examples.classes == ("card_arrival", "lostCard")
    assert examples.rows.texts == ("card arrival", "lost card")
    assert examples.are_seeds


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "card_arrival\nlost_card\nfees\n", "give it the header 'label'"),
        ("a.csv", "text\nhello\nthanks\n", "usual name for the label"),
        ("a.txt", "where is the card that I ordered\nmy card is lost, I fear\n", "for the label"),
    ],
)
def test_one_column_that_may_not_be_names_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(BoltError, match=message):
        read_examples(tmp_path / name)


def test_a_short_name_is_a_class_too():
    assert read_examples({"label": ["C++", "R", "401k"]}).rows.texts == ("C++", "R", "401k")


def test_an_empty_text_makes_no_class_in_an_ordinary_file(demo):
    texts, labels = zip(*demo.labelled, ("", "Total"), strict=True)
    examples = read_examples(texts, labels)
    assert (examples.classes, examples.empty) == (tuple(sorted(demo.known)), 1)


@pytest.mark.parametrize(
    ("sizes", "names", "expected"),
    [
        ([4, 4, 7], 0, True),
        ([4, 4, 8], 0, False),
        ([4, 5, 5], 0, False),
        ([1, 1, 200], 0, False),
        ([50, 50, 50], 1, True),
        ([50, 50, 50, 50], 1, False),
    ],
)
def test_which_files_are_seeds(sizes, names, expected):
    rows = [
        (f"text {row}", f"class {at}") for at, size in enumerate(sizes) for row in range(size)
    ] + [("lost card", "lost_card")] * names
    assert are_seeds(rows * 3) is expected


@pytest.mark.parametrize("count", [1, 2, 3, 6])
def test_alike_examples_forecast_nothing_and_keep_to_the_budget(demo, count):
    texts, labels = zip(*phrased(demo.known, count), strict=True)
    inbox = (text for text, _ in demo.labelled)
    classifier = fit(texts, labels, unlabeled=inbox, encoder="tfidf")
    assert classifier.model.spec.name == "ostc-seeded"
    assert not any(classifier.expectations.values())
    new = [text for text, label in demo.dev + demo.test if label in demo.known]
    assert classifier.decide(new).is_unknown.mean() < 0.15


def test_a_method_that_the_user_names_forecasts_nothing_from_seeds(demo, caplog):
    texts, labels = zip(*phrased(demo.known, 2), strict=True)
    classifier = fit(texts, labels, method="ostc-fast", encoder="tfidf")
    assert classifier.expectations["accuracy"] is None
    assert "Try -m ostc-seeded" in caplog.text


def test_a_setting_of_ostc_fast_still_chooses_it(demo):
    texts, labels = zip(*phrased(demo.known, 3), strict=True)
    classifier = fit(texts, labels, settings={"ridge": 1}, encoder="tfidf")
    assert classifier.model.spec.name == "ostc-fast"


def test_the_command_says_what_it_cannot_estimate(demo, bolt, write_csv, tmp_path):
    names = write_csv(tmp_path / "classes.csv", [[name] for name in demo.known], ["label"])
    rows = [("Hello", text) for text, _ in demo.labelled]
    inbox = write_csv(tmp_path / "inbox.csv", rows, ["subject", "body"])
    command = "fit", names, "-o", tmp_path / "model", "-e", "tfidf"
    assert "as --unlabeled" in bolt(*command).stdout
    said = bolt(*command, "--unlabeled", inbox).stdout
    assert "cannot show how accurate" in said
    assert "rejects the 5% least like" in said
    assert "What to expect" not in said
    assert Classifier.load(tmp_path / "model").text_columns == ["subject", "body"]


@pytest.mark.slow
@pytest.mark.parametrize("count", [1, 2, 3])
def test_without_an_inbox_real_texts_are_accepted(demo, count):
    classifier = fit(*zip(*phrased(demo.known, count), strict=True))
    texts, labels = zip(*(row for row in demo.test if row[1] in demo.known), strict=True)
    answer = classifier.decide(texts)
    assert answer.is_unknown.mean() < 0.1
    encode, classes = classifier.model.method.encoder.encode, np.array(classifier.classes)
    cosines = encode(texts) @ encode([name.replace("_", " ") for name in classes]).T
    by_cosine = (classes[cosines.argmax(axis=1)] == labels).mean()
    assert (classes[answer.nearest] == labels).mean() == pytest.approx(by_cosine, abs=0.1)
    assert classifier.decide(["Napoleon was defeated at Waterloo"]).is_unknown.all()
