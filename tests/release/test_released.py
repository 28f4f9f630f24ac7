"""What released versions stored still opens, and gives the answers that they recorded."""

import csv
import json
import os
import shutil
from pathlib import Path

import pytest

from bolt_core import BoltError, create_method, read_predictions
from bolt_core.benchmark.store import Store
from bolt_core.building import method_spec
from bolt_core.model_folder import load_model
from bolt_core.runner import measure
from bolt_report import report
from bolt_workflow import discover, predict, promote

pytestmark = pytest.mark.slow

SHARED = Path(os.environ.get("BOLT_DATA_MIRROR") or Path(__file__).parents[3] / "shared" / "data")
RELEASED = Path(os.environ.get("BOLT_RELEASED") or SHARED.parent / "released") / "62dcc20"
COMMITTED = Path(__file__).with_name("62dcc20")
# Scores are recorded to four places, and int8 arithmetic differs from one CPU to another.
FP32, INT8 = 5e-4, 0.02


@pytest.fixture
def released(tmp_path):
    """A copy that may be written to, even if the original is write-protected."""
    if not RELEASED.is_dir():
        pytest.skip("needs what released versions stored: set BOLT_RELEASED to its folder")
    copy = shutil.copytree(RELEASED, tmp_path / "released", copy_function=shutil.copyfile)
    for folder in [copy, *copy.rglob("*/")]:
        folder.chmod(0o755)
    return copy


def rows_of(file):
    with file.open(newline="", encoding="utf-8-sig") as stream:
        return list(csv.DictReader(stream))


def assert_same_answers(answers, recorded, tolerance):
    for column in ("prediction", "nearest"):
        assert [row[column] or "" for row in answers] == [row[column] for row in recorded]
    scores = [float(row["score"]) for row in recorded]
    assert [row["score"] for row in answers] == pytest.approx(scores, abs=tolerance)


@pytest.mark.parametrize(("name", "tolerance"), [("fast", INT8), ("tfidf", FP32)])
def test_a_released_model_gives_its_answers(released, name, tolerance):
    answers = predict(released / f"model-{name}", released / "inbox.csv")
    assert_same_answers(answers, rows_of(released / f"predicted-{name}.csv"), tolerance)


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [("fast-unknown-label", INT8), ("fast-nearness", INT8), ("tuned", FP32), ("adb", FP32)],
)
def test_models_of_other_methods_and_settings_give_their_answers(monkeypatch, name, tolerance):
    monkeypatch.chdir(COMMITTED)
    recorded = rows_of(COMMITTED / f"{name}.csv")
    assert_same_answers(predict(name, [row["text"] for row in recorded]), recorded, tolerance)


@pytest.mark.parametrize("name", ["fast-unknown-label", "fast-nearness", "tuned"])
def test_a_method_needs_no_manifest_to_load_what_it_saved(monkeypatch, name):
    monkeypatch.chdir(COMMITTED)
    model = load_model(Path(name))
    given = {"nearness": 0.5} if name == "fast-nearness" else {}
    method = create_method(model.spec, model.method.encoder, given)
    method.load(Path(name))
    texts = [row["text"] for row in rows_of(COMMITTED / f"{name}.csv")]
    answer, expected = method.predict(texts), model.method.predict(texts)
    assert answer.score == pytest.approx(expected.score)
    assert method.calibration_.threshold == pytest.approx(model.method.calibration_.threshold)


@pytest.mark.parametrize("settings", [{}, {"support": 0.8}])
def test_a_saved_gcd_method_gives_its_answers_and_saves_again(monkeypatch, tmp_path, settings):
    monkeypatch.chdir(COMMITTED)
    recorded = json.loads(Path("gcd-fast.json").read_bytes())
    settings = {**settings, "encoder.precision": "fp32"}
    for folder in (Path("gcd-fast"), tmp_path):
        method = create_method(method_spec("gcd-fast"), "./encoder", settings)
        method.load(folder)
        answer = method.predict(recorded["texts"])
        assert answer.cluster.tolist() == recorded["cluster"]
        assert answer.known.tolist() == recorded["known"]
        affinities = method.affinities(method.embed_texts(recorded["texts"])).max(axis=1)
        assert affinities == pytest.approx(recorded["affinity"], abs=FP32)
        method.save(tmp_path)


def test_released_decisions_promote_the_same_rows(released):
    done = promote(
        released / "found",
        model=released / "model-fast",
        labeled=released / "labelled.csv",
        out=released / "next",
    )
    assert rows_of(done.training_file) == rows_of(released / "promoted-training.csv")
    new = done.classifier.model
    assert (new.spec.name, new.method.encoder.name) == ("ostc-semi", "minilm")
    assert new.method.settings == new.spec.settings(false_reject=0.05)


def test_a_released_discovery_opens_for_review(released, bolt_server, http):
    with bolt_server("review", released / "found") as server:
        root, _, token = server.url.partition("#")
        assert http(root)[0] == 200
        shown = json.loads(http(f"{root}overview", None, {"Authorization": f"Bearer {token}"})[1])
    assert {id_: (each["decision"], each["label"]) for id_, each in shown["verdicts"].items()} == {
        "9": ("accept", "update_details"),
        "10": ("accept", "sign_in_problem"),
        "11": ("ignore", None),
        "12": ("merge", "update_details"),
    }


def test_a_released_discovery_passes_on_its_ids_and_names(released):
    found = discover(
        released / "inbox.csv", labeled=released / "labelled.csv", previous=released / "found"
    )
    kept = {(each.cluster, each.name, each.is_ignored) for each in found.new_clusters}
    assert kept >= {
        (9, "update_details", False),
        (10, "sign_in_problem", False),
        (11, "come whether two", True),
    }


def test_released_results_are_reported_and_their_predictions_give_their_metrics(released):
    stored = [json.loads(file.read_bytes()) for file in sorted(released.glob("runs/cells/*"))]
    made = report(released / "runs")
    reported = {record["cell"]: record["metrics"] for record in made.records}
    assert len(stored) == 4
    assert reported == {record["cell"]: record["metrics"] for record in stored}
    assert all(record["method"] in made.render("markdown") for record in stored)
    for record in made.records:
        outcome = Store(released / "runs").outcome(record)
        again, _ = measure(method_spec(record["method"]), outcome)
        assert {name: again[name] for name in record["metrics"]} == pytest.approx(record["metrics"])


def test_released_predictions_are_joined_to_their_texts(released):
    records = [each for each in report(released / "runs").records if each["task"] == "ostc"]
    assert records
    for record in records:
        rows = list(read_predictions(released / "runs", [record]))
        right = [row["predicted"] == (row["label"] if row["is_known"] else None) for row in rows]
        assert 100 * sum(right) / len(rows) == pytest.approx(record["metrics"]["acc"], abs=1e-3)


def test_a_released_model_lacks_a_confidence_and_reads_no_title(released, caplog):
    rows = [{"subject": "Refund my order", **row} for row in rows_of(released / "inbox.csv")]
    answers = predict(released / "model-tfidf", rows * 30)[: len(rows)]
    assert_same_answers(answers, rows_of(released / "predicted-tfidf.csv"), FP32)
    assert {row["confidence"] for row in answers} == {None}
    assert caplog.text.count("has no confidence") == 1
    with pytest.raises(BoltError, match="--min-confidence does not apply"):
        predict(released / "model-tfidf", rows, min_confidence=0.5)
