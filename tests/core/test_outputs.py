"""No writer destroys what it did not make."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from bolt_core import BoltError, bench, load_dataset
from bolt_core.atomic import atomic_path
from bolt_core.benchmark.store import export_results
from bolt_datasets import table_writer
from bolt_report import report
from bolt_workflow import audit, discover, fit, predict, promote

QUICK = {"method": "ostc-fast", "encoder": "tfidf"}


def write(path, **columns):
    with table_writer(path) as writer:
        writer.write(columns or {"text": ["new"]})


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A dataset as a file and as a folder, with a model, a reviewed discovery and results."""
    folder = tmp_path_factory.mktemp("made")
    train = load_dataset("demo").train
    names = sorted(set(train.labels))[:5]
    rows = {n: [t for t, c in zip(train.texts, train.labels, strict=True) if c == n] for n in names}
    known = {"text": [t for n in names[:3] for t in rows[n]]}
    known["label"] = [n for n in names[:3] for _ in rows[n]]
    for name in ("t.csv", "sp/train.jsonl", "sp/test.jsonl"):
        write(folder / name, **known)
    write(folder / "inbox.csv", text=rows[names[3]] + rows[names[4]])
    fit(folder / "t.csv", out=folder / "m", encoder="tfidf", turns=0)
    found = discover(
        folder / "inbox.csv",
        labeled=folder / "t.csv",
        classes=5,
        encoder="tfidf",
        out=folder / "found",
    )
    (folder / "found/decisions.csv").write_text(
        f"cluster,decision,name,into,text\n{found.new_clusters[0].cluster},accept,other,,x\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        bench(dataset="t.csv", out="r", **QUICK)
    return folder


@pytest.fixture
def work(made, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(made, tmp_path / "work"))
    return tmp_path / "work"


def promote_to(out, **options):
    return promote("found", model="m", labeled="t.csv", out=out, **options)


FILE_WRITERS = {
    "table": write,
    "predict": lambda out: predict("m", "inbox.csv", out=out),
    "audit": lambda out: audit("t.csv", out=out, encoder="tfidf"),
    "report": lambda out: report("r").save(out),
    "export": lambda out: export_results(report("r").records, out),
    "promote": lambda out: promote_to("m2", training_out=out),
}
FOLDER_WRITERS = {
    "fit": lambda out: fit("t.csv", out=out, encoder="tfidf", turns=0),
    "discover": lambda out: discover("inbox.csv", out=out, encoder="tfidf"),
    "promote": promote_to,
    "bench": lambda out: bench(dataset="t.csv", out=out, **QUICK),
}


@pytest.mark.parametrize("writer", FILE_WRITERS)
def test_no_file_is_written_over_stored_or_protected_things(work, writer):
    (work / "link.csv").symlink_to("found/decisions.csv")
    (work / "loop.csv").symlink_to("loop.csv")
    (work / "locked").mkdir(mode=0o555)
    (work / "locked.csv").touch(mode=0o444)
    os.mkfifo(work / "pipe.csv")
    before = contents(work)
    for out, cause in {
        "found/decisions.csv": "would change",
        "link.csv": "would change",
        "new/../found/decisions.csv": "would change",
        "m/out.csv": "would change",
        "r/plans/out.jsonl": "would change the results",
        "locked.csv": "write-protected",
        "locked/deeper/out.csv": "write-protected",
        "pipe.csv": "not an ordinary file",
        "loop.csv": "not an ordinary file",
        "inbox.csv/out.csv": "is a file|would change",
    }.items():
        with pytest.raises(BoltError, match=cause):
            FILE_WRITERS[writer](out)
    assert contents(work) == before


@pytest.mark.parametrize("writer", FOLDER_WRITERS)
def test_no_folder_is_written_into_stored_or_protected_things(work, writer):
    (work / "locked").mkdir(mode=0o555)
    before = contents(work)
    for out in ("m/inner", "found/inner", "r/cells/inner", "locked", "locked/inner"):
        with pytest.raises(BoltError, match=r"would change|write-protected"):
            FOLDER_WRITERS[writer](out)
    assert contents(work) == before


def test_a_model_with_a_protected_file_is_not_replaced(work):
    (work / "m/model.json").chmod(0o444)
    with pytest.raises(BoltError, match=r"model\.json is write-protected"):
        FOLDER_WRITERS["fit"]("m")


def test_an_export_keeps_a_split_and_is_refused_before_the_run(work, bolt):
    before = contents(work)
    refused = bolt("bench", "-d", "sp", "-e", "tfidf", "--export", "sp/test.jsonl", status=2)
    assert "would be lost" in refused.stderr
    assert contents(work) == before


def test_a_report_replaces_reports_and_never_a_dataset(work, monkeypatch):
    monkeypatch.chdir(work.parent)
    made, before = report(work / "r"), contents(work)
    for name, format in (("t.csv", None), ("t.csv", "markdown"), ("sp/test.jsonl", None)):
        with pytest.raises(BoltError, match="would be lost"):
            made.save(work / name, format)
    assert contents(work) == before
    for name in ("r/a.csv", "r/a.jsonl", "r/a.md") * 2:
        report(work / "r").save(work / name)
    assert json.loads((work / "r/a.jsonl").read_text())["dataset"] == "t.csv"


def test_promote_replaces_only_its_own_unedited_training_file(work):
    promote_to("m2")
    with promote_to("m2").training_file.open("a") as stream:
        stream.write("A row of my own,other,given\n")
    before = contents(work)
    for options in ({}, {"training_out": "inbox.csv"}):
        with pytest.raises(BoltError, match="would be lost"):
            promote_to("m2", **options)
    with pytest.raises(BoltError, match="would change"):
        promote_to("m3", training_out="M3/rows.csv")
    assert contents(work) == before


_WRITER = """
import pathlib, sys
from bolt_core.atomic import atomic_path

def wait(*_):
    print(flush=True)
    sys.stdin.read()

with atomic_path(pathlib.Path(sys.argv[1])) as draft:
    draft.mkdir()
    (draft / "rows").write_text("private")
    if sys.argv[2] == "writing":
        wait()
    rename = pathlib.Path.rename
    pathlib.Path.rename = lambda *paths: (rename(*paths), wait())
"""


@pytest.mark.parametrize("moment", ["writing", "between the renames"])
def test_the_next_writer_clears_up_after_a_kill_and_spares_a_live_one(tmp_path, moment):
    (tmp_path / "old").mkdir()
    (tmp_path / "old/rows").write_text("kept")
    command = [sys.executable, "-c", _WRITER, tmp_path / "old", moment]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        write(tmp_path / "a.csv")
        assert b"private" in contents(tmp_path).values()
        process.kill()
    write(tmp_path / "a.csv")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "old"]
    assert (tmp_path / "old/rows").read_text() == "kept"


def test_a_partial_folder_of_another_host_goes_after_a_day(tmp_path):
    for name in (".bolt-partial-fresh", ".bolt-partial-stale"):
        (tmp_path / name).mkdir()
    os.utime(tmp_path / ".bolt-partial-stale", (0, 0))
    with atomic_path(tmp_path / "a") as draft:
        draft.touch()
    assert sorted(path.name for path in tmp_path.iterdir()) == [".bolt-partial-fresh", "a"]
