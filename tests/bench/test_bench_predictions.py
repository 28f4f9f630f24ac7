"""Predictions with their texts, metrics that fail, and encoders in one file."""

import csv
from dataclasses import replace
from pathlib import Path

import pytest

from bolt_core import (
    BoltError,
    MetricSpec,
    Rows,
    bench,
    create_encoder,
    hookimpl,
    load_dataset,
    read_predictions,
    run,
)
from bolt_core.benchmark.store import Store
from bolt_core.registry import installed

ENCODER = """
from dataclasses import dataclass

import numpy as np

from bolt_core import Encoder, Settings, setting


@dataclass(frozen=True)
class Width(Settings):
    width: int = setting(64, "Columns.")


class Letters(Encoder[Width]):
    def encode(self, texts):
        codes = ([ord(letter) % self.settings.width for letter in text] for text in texts)
        return np.float32([np.bincount(each, minlength=self.settings.width) for each in codes])
"""


def read_csv(file):
    with file.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def test_each_text_has_its_own_prediction_from_a_run_and_from_a_folder(bolt, toy, tmp_path):
    demo, runs = load_dataset("demo"), tmp_path / "runs"
    rows, known = run("demo", str(toy)).predictions, demo.known_classes("fold5", 0, 0.5)
    assert [(row["text"], row["label"]) for row in rows] == [
        *zip(demo.test.texts, demo.test.labels, strict=True)
    ]
    for row in rows:
        assert row["score"] == len(row["text"].split())
        assert row["predicted"] == (None if row["score"] > 9 else row["nearest"])
        assert row["is_known"] == (row["label"] in known) and row["nearest"] in known

    first, _ = bench(out=runs, method=str(toy), fold="0,1")
    assert list(read_predictions(runs, [first])) == rows
    assert Store(runs).outcome(first).prediction.score.tolist() == [row["score"] for row in rows]
    bolt("run", "-m", toy, "--predictions", tmp_path / "run.csv")
    bolt("report", runs, "--fold", 0, "--predictions", tmp_path / "folder.csv")
    assert read_csv(tmp_path / "run.csv") == read_csv(tmp_path / "folder.csv")
    assert [row["text"] for row in read_csv(tmp_path / "run.csv")] == list(demo.test.texts)

    edited = replace(demo, test=Rows(["other", *demo.test.texts[1:]], demo.test.labels))
    with pytest.raises(BoltError, match="no longer has the rows"):
        list(read_predictions(runs, dataset=edited))
    bolt("report", runs, "-o", tmp_path / "export.jsonl")
    arguments = ["report", tmp_path / "export.jsonl", "--predictions", tmp_path / "none.csv"]
    assert "Only a folder" in bolt(*arguments, status=2).stderr


def test_a_user_s_file_is_read_again_stays_text_and_is_never_replaced(bolt, toy, tmp_path):
    data, out, runs = tmp_path / "own.csv", tmp_path / "out.csv", tmp_path / "runs"
    data.write_text("a,b,c\n" + "".join(f"=sum({n}),other {n},k{n % 4}\n" for n in range(80)))
    options = ["-d", data, "-m", toy, "--text-column", "a", "--label-column", "c"]
    bolt("bench", *options, "-o", runs)
    bolt("report", runs, "--predictions", out)
    assert {row["text"][:6] for row in read_csv(out)} == {"'=sum("}
    assert "would be lost" in bolt("run", *options, "--predictions", data, status=2).stderr
    assert "would be lost" in bolt("report", runs, "--predictions", data, status=2).stderr


def test_clusters_have_their_known_class_s_name():
    result = run("demo", "gcd-fast", encoder="tfidf")
    known = [row for row in result.predictions if row["is_known"]]
    right = 100 * sum(row["predicted"] == row["label"] for row in known) / len(known)
    assert right == pytest.approx(result.metrics["k-acc"], abs=5)
    assert len({row["cluster"] for row in result.predictions}) <= result.class_count


class Flaky:
    is_broken = True


def flaky(outcome):
    outcome.truth.sort()
    return 1 / (not Flaky.is_broken)


def test_a_metric_that_raises_costs_only_its_figure(bolt, toy, tmp_path, monkeypatch):
    class Plugin:
        @hookimpl
        def register_metrics(self):
            yield MetricSpec(name="flaky", task="ostc", summary="", target=flaky)

    options, sound = {"out": tmp_path / "runs", "method": str(toy)}, run("demo", str(toy))
    (before,) = bench(**options)
    try:
        installed().add("extra", Plugin())
        result, (failed,) = run("demo", str(toy)), bench(**options)
        assert (result.metrics, result.predictions) == (sound.metrics, sound.predictions)
        assert result.metric_errors["flaky"].startswith("ZeroDivisionError")
        assert (failed["status"], failed["metrics"]) == ("done", before["metrics"])
        assert "The metric flaky: ZeroDivisionError" in bolt("report", options["out"]).stdout
        monkeypatch.setattr(Flaky, "is_broken", False)
        (mended,) = bench(**options)
    finally:
        installed.cache_clear()
    assert (mended["metrics"]["flaky"], mended["metric_errors"]) == (1, {})
    assert mended["details"]["run"] == before["details"]["run"]


def test_an_encoder_in_a_file_runs_and_its_edits_are_noticed(tmp_path):
    file = tmp_path / "letters.py"
    file.write_text(ENCODER)
    method = str(Path(__file__).parents[2] / "examples/nearest_row.py")
    options = {"method": method, "encoder": str(file), "settings": {"encoder.width": 32}}
    result, (record,) = run("demo", **options), bench(out=tmp_path / "runs", **options)
    assert (result.encoder, result.encoder_settings) == ("letters.py:Letters", {"width": 32})
    assert (record["encoder"], record["metrics"]) == (result.encoder, result.metrics)

    file.write_text(ENCODER.replace("ord(letter)", "(ord(letter) + 1)"))
    assert bench(out=tmp_path / "runs", dry_run=True, **options)[0]["status"] == "missing"


def test_a_name_from_a_saved_model_runs_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "letters.py").write_text(ENCODER)
    with pytest.raises(BoltError, match="Unknown encoder"):
        create_encoder("letters.py:Letters")
