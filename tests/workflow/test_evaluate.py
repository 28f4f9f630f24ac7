import json

import numpy as np
import pytest

from bolt_core import BoltError
from bolt_core.predictions import OpenSetPrediction
from bolt_workflow import Classifier, evaluate, fit, predict
from bolt_workflow.evaluation.coverage import Curve

# Each text holds the answer, score and confidence that the scripted classifier gives it.
ROWS = [
    ("a 0.1 0.95", "a"),
    ("a 0.2 0.95", "a"),
    ("b 0.3 0.85", "a"),
    ("b 0.4 0.85", "b"),
    ("b 0.95 0.25", "b"),
    ("a 0.35 0.9", "x"),
    ("c 0.99 0.15", "x"),
    ("c 0.97 0.15", "y"),
    ("a 0.1 0.9", ""),
]


def table(rows):
    return [{"text": text, "label": label} for text, label in rows]


def test_every_figure_by_hand(scripted):
    done = evaluate(scripted, table(ROWS))
    found = json.loads(json.dumps(done.record()))
    assert found["rows"] == {"known": 5, "unknown": 3}
    expected = {
        "accuracy": 4 / 5,
        "macro_f1": (4 / 5 + 4 / 5) / 2,
        "coverage": 5 / 8,
        "precision": 3 / 5,
        "false_reject": 1 / 5,
        "unknown_recall": 2 / 3,
        "auroc": 13 / 15,
        "calibration_error": (2 * 0.05 + 2 * 0.35 + 0.75) / 5,
        "calibration_error_with_unknowns": (0.8 + 2 * 0.35 + 0.75 + 2 * 0.15) / 8,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-4)
    assert [[*each.values()] for each in found["classes"]] == [
        ["b", 2, 0.5, 0.5, 0.5],
        ["a", 3, 0.6667, 0.6667, 0.6667],
    ]
    assert [[*each.values()] for each in found["unknown_labels"]] == [["x", 2, 0.5], ["y", 1, 1]]
    assert [[*each.values()] for each in found["confusions"]] == [["a", "b", 1], ["x", "a", 1]]
    curve = [(each["threshold"], each["coverage"], each["precision"]) for each in found["curve"]]
    assert curve == [(0.95, 2 / 8, 1), (0.9, 3 / 8, 0.6667), (0.85, 5 / 8, 0.6)]
    assert found["at_precision"]["0.9"]["threshold"] == 0.95
    assert done.errors["row"] == [6, 3, 5]
    assert done.errors["error"] == ["unknown row accepted", "wrong class", "known row rejected"]


def test_which_rows_count_as_unknown(scripted):
    assert evaluate(scripted, table(ROWS), unknown_label="b").rows == {"known": 3, "unknown": 5}
    with pytest.raises(BoltError, match="label 'A', and the model has 'a'"):
        evaluate(scripted, table([*ROWS, ("a 0 1", "A")]))


@pytest.mark.parametrize("rows", [ROWS[:1], ROWS[4:5], ROWS[5:6], ROWS[6:8]])
def test_rows_of_one_kind_leave_figures_undefined(scripted, rows, tmp_path):
    training = table([("one text", "a"), ("another", "b")])
    done = evaluate(
        scripted, table(rows), labeled=training, precision=0.9, html=tmp_path / "p.html"
    )
    json.dumps(done.record(), allow_nan=False)
    assert (done.performance.auroc, done.recalibrated) == (None, None)
    assert "out of reach" in (tmp_path / "p.html").read_text("utf-8")


def test_the_threshold_keeps_a_margin_for_the_rows_at_hand(scripted, tmp_path):
    # n right rows out of n vouch for 0.05 ** (1 / n), which passes 0.95 at n = 59.
    sure, doubtful = [("a 0.1 0.9", "a")], [("a 0.1 0.6", "b")] * 3
    done = evaluate(scripted, table(sure * 59 + doubtful), precision=0.95)
    assert (done.target.point.threshold, done.target.point.least_precision) == (0.9, 0.9505)
    assert done.recalibrated.decide(["a 0.1 0.89", "a 0.1 0.9"]).is_unknown.tolist() == [1, 0]
    assert not done.recalibrated.at(min_confidence=0).decide(["a 0.1 0.5"]).is_unknown.any()
    again = evaluate(done.recalibrated, table(sure * 59 + doubtful), precision=0.8)
    assert (again.performance.precision, again.target.point.threshold) == (1, 0.6)

    outputs = {"out": tmp_path / "m", "errors": tmp_path / "e.csv", "html": tmp_path / "p.html"}
    with pytest.raises(BoltError, match=r"(?s)at most 94\.9%.* takes 59"):
        evaluate(scripted, table(sure * 58 + doubtful), precision=0.95, **outputs)
    assert not list(tmp_path.iterdir())


def test_the_threshold_seldom_misses_its_precision_on_new_rows():
    rng, zeros, missed = np.random.default_rng(0), np.zeros(1000, dtype=int), []
    for _ in range(200):
        chance = rng.random(1000)
        answer = OpenSetPrediction(zeros, zeros > 0, chance, confidence=chance)
        point = Curve.of(answer, rng.random(1000) > chance).widest(0.8, is_vouched=True)
        # With uniform chances, the rows above t are right (1 + t) / 2 of the time.
        missed.append((1 + point.threshold) / 2 < 0.8)
    assert np.mean(missed) <= 0.08


def test_training_rows_are_named_and_never_place_the_threshold(scripted, caplog):
    rows = [(f"a 0.1 0.9 n{n}", "a") for n in range(70)]
    training = table([(text.upper(), label) for text, label in rows[:20]] + [("other", "b")])
    done = evaluate(scripted, table(rows), labeled=training, precision=0.95)
    assert "20 of the 70 rows are in the training file" in caplog.text
    assert (done.target.is_reached, done.target.point.accepted) == (False, 50)


@pytest.fixture(scope="module")
def files(tmp_path_factory, demo, write_csv):
    folder = tmp_path_factory.mktemp("evaluated")
    fit(write_csv(folder / "train.csv", demo.labelled), out=folder / "model", turns=0)
    write_csv(folder / "test.csv", demo.test + demo.dev)
    return folder


@pytest.mark.slow
def test_the_command_agrees_with_predict_and_saves_a_stricter_model(files, bolt, read_csv):
    asked = ["--labeled=train.csv", "--errors=errors.csv", "--precision=0.7", "-o", "strict"]
    (found,) = bolt("evaluate", "model", "test.csv", *asked, "--json", cwd=files).records
    classes = Classifier.load(files / "model").classes
    wrong = [
        row["text"]
        for row in predict(files / "model", files / "test.csv")
        if row["prediction"] != (row["label"] if row["label"] in classes else None)
    ]
    assert sorted(row["text"] for row in read_csv(files / "errors.csv")) == sorted(wrong)
    assert found["baseline"]["false_reject"] == found["false_reject"]
    assert found["baseline"]["accuracy"] > 3 / len(classes)

    point = found["target"]["point"]
    accepted = [row for row in predict(files / "strict", files / "test.csv") if row["prediction"]]
    assert len(accepted) == point["accepted"]
    right = np.mean([row["prediction"] == row["label"] for row in accepted])
    assert right == pytest.approx(point["precision"], abs=1e-4)
    assert "Classes, weakest first" in bolt("evaluate", "strict", "test.csv", cwd=files).stdout


@pytest.mark.slow
def test_scoring_the_training_file_is_noticed_without_labeled(files, caplog):
    evaluate(files / "model", files / "test.csv")
    assert "far above" not in caplog.text
    evaluate(files / "model", files / "train.csv")
    assert "far above" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"errors": "test.csv"}, "also the input"),
        ({"errors": "train.csv", "labeled": "train.csv"}, "also the input"),
        ({"html": "model/page.html"}, "would change"),
        ({"html": "notes.csv"}, r"end its name in \.html"),
        ({"out": "model", "precision": 0.5}, "also the input"),
        ({"out": "new", "precision": 0.5, "errors": "new/errors.csv"}, "Choose"),
        ({"out": "report.html"}, "needs --precision.*--html"),
        ({"precision": 95}, "such as 0.95"),
    ],
)
def test_what_is_refused(files, monkeypatch, options, message):
    monkeypatch.chdir(files)
    with pytest.raises(BoltError, match=message):
        evaluate("model", "test.csv", **options)


def test_the_page_is_offline_and_text_stays_text(scripted, page, tmp_path):
    markup = "</td><script>document.title=1</script><img src=x> {{ 7 * 7 }}"
    rows = [*ROWS, (f"a 0.1 0.99 {markup} \ud83d", markup)]
    evaluate(scripted, table(rows), labeled=table(ROWS[:5]), html=tmp_path / "page.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((tmp_path / "page.html").as_uri())
    assert page.locator(".errors td").nth(1).inner_text() == markup
    assert [page.locator(tag).count() for tag in ("script, img", "svg", "polyline")] == [0, 2, 4]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert len(requests) == 1
