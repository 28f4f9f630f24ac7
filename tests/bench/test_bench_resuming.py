"""What is kept, what is redone, and what a failure costs."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from bolt_core import BoltError, MetricSpec, Rows, bench, hookimpl, load_dataset, run
from bolt_core.benchmark.store import Store, exported, read_results
from bolt_core.registry import installed


def runs(records):
    return [record["details"]["run"] for record in records]


@pytest.mark.slow
def test_the_smoke_preset_scores_as_run_does_and_resumes(bolt, tmp_path):
    arguments = ["bench", "smoke", "--fold", 1, "--kcr", 0.75, "-o", tmp_path, "-j", 2, "--json"]
    first = sorted(bolt(*arguments).records, key=lambda record: record["cell"])
    assert len(first) == 4
    for record in first:
        alone = run("demo", record["method"], encoder="tfidf", kcr=0.75, lar=record["lar"], fold=1)
        assert record["metrics"] == pytest.approx(alone.metrics, abs=0.6)
        assert record["peak_mb"]["host"] > 20
        assert record["hardware"]["cpu"] and record["versions"]["bolt-core"]

    again = bolt(*arguments, "--export", tmp_path / "all.jsonl")
    assert sorted(again.records, key=lambda record: record["cell"]) == first
    assert "to run" not in again.stderr
    assert len(read_results(tmp_path / "all.jsonl")) == 4


@pytest.mark.slow
def test_only_changed_code_or_data_is_redone(toy, tmp_path):
    def again(**options):
        return runs(bench(out=tmp_path / "runs", method=str(toy), **options))

    first = again(fold="0")
    toy.write_text(toy.read_text().replace("return 1", "return 2") + "# A remark.\n")
    assert again(fold="0,1")[:1] == first

    toy.write_text(toy.read_text().replace("CUT = 9", "CUT = 8"))
    second = again(fold="0")
    assert second != first

    demo = load_dataset("demo")
    assert again(dataset=demo) == second
    shorter = replace(demo, test=Rows(demo.test.texts[1:], demo.test.labels[1:]))
    third = again(dataset=shorter)
    assert third != second
    assert again(dataset=shorter, redo=True) != third


def share_rejected(outcome):
    return 100 * outcome.prediction.is_unknown.mean()


def test_a_new_metric_comes_from_the_saved_predictions(toy, tmp_path, monkeypatch):
    class Plugin:
        @hookimpl
        def register_metrics(self):
            yield MetricSpec(name="rejected", task="ostc", summary="", target=share_rejected)

    options = {"out": tmp_path / "runs", "method": str(toy)}
    (before,) = bench(**options)
    try:
        installed().add("extra", Plugin())
        (after,) = bench(**options)
    finally:
        installed.cache_clear()
    texts = load_dataset("demo").test.texts
    expected = 100 * sum(len(text.split()) > 9 for text in texts) / len(texts)
    assert runs([after]) == runs([before])
    assert after["metrics"] == {**before["metrics"], "rejected": pytest.approx(expected, abs=1e-3)}
    assert read_results(options["out"]) == [after]


def test_a_cell_that_raises_or_dies_is_recorded_and_the_rest_run(command, tmp_path):
    done = subprocess.run([*command, "--set", "fault=raise,die,"], capture_output=True, text=True)
    raised, died, fine = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1
    assert raised["error"].startswith("ValueError: no good (toy.py, line")
    assert "died" in died["error"]
    assert fine["status"] == "done"
    assert "1 done, 2 failed" in done.stderr
    assert read_results(tmp_path / "runs") == [raised, died, fine]
    assert str(tmp_path) in raised["traceback"]
    assert str(tmp_path) not in exported([raised])


def test_a_damaged_result_is_redone_and_a_newer_one_refused(toy, tmp_path):
    options = {"out": tmp_path / "runs", "method": str(toy)}
    (record,) = bench(**options)
    (file,) = options["out"].glob("cells/*.json")
    file.write_text(file.read_text()[:50])
    assert [each["status"] for each in read_results(options["out"])] == ["missing"]
    assert bench(**options)[0]["metrics"] == record["metrics"]

    Store(options["out"]).put({**record, "format": 99})
    with pytest.raises(BoltError, match="Upgrade BOLT"):
        bench(**options)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("/home/me/my models/tiny", "tiny"),
        (r"C:\Users\me\tiny", "tiny"),
        ("No such file: '/data/a.csv'", "No such file: 'a.csv'"),
        ("Qwen/Qwen2.5-3B", "Qwen/Qwen2.5-3B"),
        ("https://example.org/v1/", "https://example.org/v1/"),
        ("0.25 / 0.5 / 1", "0.25 / 0.5 / 1"),
    ],
)
def test_an_export_names_no_folder(text, kept, toy, tmp_path):
    (record,) = bench(out=tmp_path, method=str(toy), dry_run=True)
    assert json.loads(exported([{**record, "details": {"a": [text]}}]))["details"] == {"a": [kept]}


def test_a_file_is_no_folder_for_results():
    with pytest.raises(BoltError, match="is a file"):
        bench(out=Path(__file__))
