"""The command, its formats, and the pages that it writes."""

import csv
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from bolt_core import BoltError, run
from bolt_core.benchmark.store import export_results, exported
from bolt_report import report
from bolt_report.entries import measured_entries

ROOT = Path(__file__).parents[2]


def test_a_folder_and_its_export_give_the_same_report(bolt, tmp_path):
    runs, export = tmp_path / "runs", tmp_path / "runs.jsonl"
    method = ROOT / "examples/nearest_row.py"
    scored = bolt("bench", "-m", method, "-e", "tfidf", "--fold", "0,1", "-o", runs, "--json")
    assert bolt("report", runs, "-o", export).stderr == f"Wrote {export}.\n"
    mean = sum(record["metrics"]["f1"] for record in scored.records) / 2
    shown = bolt("report", runs).stdout
    assert f"{mean:.1f} ±" in shown
    assert bolt("report", export).stdout == shown
    rows = bolt("report", export, "--json", "--fold", "1").records
    assert {row["runs"] for row in rows} == {1}
    assert "would be lost" in bolt("report", export, "-o", export, status=2).stderr


def test_bench_names_the_command_that_reports_it(bolt, tmp_path):
    command = ("bench", "-m", "ostc-fast", "-e", "tfidf", "-o", "my runs")
    assert "Next" not in bolt(*command, "--dry-run", cwd=tmp_path).stdout
    assert bolt(*command, cwd=tmp_path).stdout.endswith("Next: bolt report 'my runs'\n")


def test_a_folder_s_exports_are_not_replaced(bolt, results_file):
    refused = bolt("report", results_file.parent, "-d", "mcid", "-o", results_file, status=2)
    assert "would be lost" in refused.stderr


def test_an_export_keeps_datasets_apart_and_replaces_none(record, tmp_path):
    names = ["/a/train.csv", "/b/train.csv", "/data/splits/", "/own/banking", "banking"]
    lines = exported(record(dataset=name) for name in names).splitlines()
    short = ["train.csv", "train.csv (2)", "splits", "banking (2)", "banking"]
    assert [json.loads(line)["dataset"] for line in lines] == short
    (tmp_path / "my.jsonl").write_text('{"text": "hello", "label": "greeting"}\n')
    with pytest.raises(BoltError, match="would be lost"):
        export_results([record(dataset=str(tmp_path / "my.jsonl"))], tmp_path / "my.jsonl")


def test_a_single_run_with_a_changed_setting_is_an_entry_of_its_own():
    changed = run("demo", "ostc-fast", encoder="tfidf", settings={"ridge": 100}).as_dict()
    changed["status"] = "done"
    names = {entry.name for entry in measured_entries([changed, changed | {"changed": {}}])}
    assert names == {"ostc-fast", "ostc-fast ridge=100.0"}


def test_a_name_stays_text_in_every_format(results_file):
    made = report(results_file)
    methods = {row["method"] for row in csv.DictReader(made.render("csv").splitlines())}
    assert [name[:4] for name in methods if "href" in name] == ["'=<a"]
    assert r"=\<a href=" in made.render("markdown")
    assert r"\$a\_b\|\&" in made.render("markdown")
    assert r"\$a\_b\textbar{}\&" in made.render("latex")


def test_latex_has_display_names_citations_labels_and_chosen_columns(bolt, results_file):
    options = ["report", results_file, "-m", "steady", "--name", "steady=Ours & co", "--format"]
    text = bolt(*options, "latex", "--table", "leaderboard", "--columns", "f1,n-f1").stdout
    assert "\nmethod & F1 & N-F1 \\\\\n" in text
    assert r"Ours \& co & \textbf{80.0 $\pm$ 2.0} &" in text
    assert r"DOC (BOLT paper)~\cite{shu2017doc} &" in text
    assert r"\label{tab:ostc-leaderboard-by-f1}" in text

    entries = bolt(*options, "bibtex").stdout
    assert "@misc{shu2017doc,\n  author = {Shu and Xu and Liu},\n  year = {2017}," in entries
    assert "title = {{DOC}: Deep Open Classification of Text Documents}," in entries
    assert set(re.findall(r"\\cite{(\w+)}", text)) == set(re.findall(r"@misc{(\w+),", entries))

    text = bolt(*options, "latex", "--table", "datasets-kcr").stdout
    assert r"\multicolumn{2}{c}{BANKING} & \multicolumn{2}{c}{MCID} \\" in text
    assert "method & 0.25 & 0.5 & 0.25 & 0.5" in text
    # 70 + 20 * 0.55 - 8 * KCR + 2.
    assert re.findall(r"[\d.]+", text.partition(r"Ours \& co")[2])[:4] == ["81.0", "79.0"] * 2


@pytest.mark.slow
def test_latex_compiles_and_a_long_table_stays_on_its_page(tmp_path):
    def call(*command):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    if not shutil.which("pdflatex") or call("kpsewhich", "adjustbox.sty").returncode:
        pytest.skip("It needs pdflatex with adjustbox.")
    made = report(ROOT / "results/biencoder-runs.jsonl")
    (tmp_path / "tables.tex").write_text(made.render("latex"), "utf-8")
    (tmp_path / "methods.bib").write_text(made.render("bibtex"), "utf-8")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,adjustbox}\begin{document}\input{tables}"
        r"\bibliographystyle{plain}\bibliography{methods}\end{document}"
    )
    for program in ("pdflatex", "bibtex", "pdflatex", "pdflatex"):
        done = call(program, *["-interaction=nonstopmode"] * (program != "bibtex"), "paper")
        assert done.returncode == 0, done.stdout
    assert "Warning" not in done.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["acess"]}, "Did you mean 'access'"),
        ({"metrics": ["f2"]}, "Unknown metric"),
        ({"tables": ["pared"]}, "Did you mean 'paired'"),
        ({"baseline": "stedy"}, "Did you mean 'steady'"),
        ({"dataset": "bankng"}, "Did you mean 'banking'"),
        ({"lar": "0.7"}, "No such result"),
    ],
)
def test_a_wrong_name_is_refused(options, message, results_file):
    with pytest.raises(BoltError, match=message):
        report(results_file, **options)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kcr": "half"}, "Line 2 .*kcr"),
        ({"metrics": {"f1": "high"}}, "`float`, got `str`.*metrics"),
        ({"lar": float("nan")}, "> 0.*lar"),
        ({"task": "other"}, "'other'.*task"),
        ({"access": [1]}, "`str`, got `int`.*access"),
        ({"seconds": None}, "seconds"),
        ({"format": 2}, "Upgrade"),
    ],
)
def test_a_bad_line_is_named(change, message, record, tmp_path):
    file = tmp_path / "bad.jsonl"
    file.write_text(json.dumps(record()) + "\n" + json.dumps(record(**change)))
    with pytest.raises(BoltError, match=message):
        report(file)


def test_a_narrow_terminal_gets_whole_numbers_in_blocks(bolt_process, results_file, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("COLUMNS", "60")
    options = ["-m", "steady", "--no-published", "--table", "leaderboard"]
    lines = bolt_process("report", results_file, *options).stdout.splitlines()
    rows = [line for line in lines if line.startswith("1  steady")]
    assert len(rows) > 1 and max(map(len, rows)) <= 60
    assert "".join(rows).count("80.0 ± 2.0") == 3
