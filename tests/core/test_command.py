import json
import os
import subprocess
import sys

import pytest

from bolt_core import load_dataset
from bolt_core.registry import installed

HEAVY = ("torch", "sklearn", "transformers")


def imported(done):
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def tracing_imports():
    return {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}


@pytest.mark.slow
def test_a_bare_run_scores_both_tasks_and_a_warm_one_imports_no_torch(bolt_process):
    ostc, gcd = bolt_process("run", "--json").records
    assert [(r["task"], r["method"], r["dataset"], r["encoder"]) for r in (ostc, gcd)] == [
        ("ostc", "ostc-fast", "demo", "minilm"),
        ("gcd", "gcd-fast", "demo", "minilm"),
    ]
    assert (ostc["access"], gcd["access"]) == ([], ["class-count", "unlabelled"])
    assert ostc["metrics"]["auroc"] > 72
    assert gcd["metrics"]["acc"] > 58

    uncached = bolt_process("run", "--json", "--set", "encoder.cache=false", env=tracing_imports())
    assert [r["metrics"] for r in uncached.records] == [ostc["metrics"], gcd["metrics"]]
    assert "onnxruntime" in imported(uncached)
    assert imported(uncached) & set(HEAVY) == {"sklearn"}, "which the metrics need"


@pytest.mark.parametrize("arguments", [["list"], ["--help"], ["list", "methods", "ostc-fast"]])
def test_listing_imports_no_numerical_library(bolt_process, arguments):
    modules = imported(bolt_process(*arguments, env=tracing_imports()))
    assert "typer" in modules
    assert not modules & {*HEAVY, "numpy"}


def test_a_bare_run_explains_each_figure_and_what_to_try_next(bolt):
    shown = bolt("run", "-e", "tfidf").stdout
    lines = [" ".join(line.split()) for line in shown.splitlines()]
    for result in bolt("run", "-e", "tfidf", "--json").records:
        for metric in installed().metrics(result["task"]):
            line = f"{metric.name} {result['metrics'][metric.name]:.1f}% {metric.summary}"
            assert line + " Lower is better." * metric.name.startswith("fpr") in lines
    assert "What to try next" in lines
    assert "What to try next" not in bolt("run", "-e", "tfidf", "-m", "ostc-fast").stdout


def test_a_name_is_listed_without_its_kind(bolt):
    shown = bolt("list", "ostc-fast").stdout
    assert shown == bolt("list", "methods", "ostc-fast").stdout
    assert "default encoder  auto" in shown


@pytest.mark.parametrize(("typed", "meant"), [("ostc-fst", "ostc-fast"), ("method", "methods")])
def test_a_mistyped_kind_or_name_gets_the_closest_of_both(bolt, typed, meant):
    shown = bolt("list", typed, status=2).stderr
    assert f"Unknown kind or name '{typed}'. Did you mean '{meant}'?" in shown


@pytest.mark.parametrize("method", ["gcd-fast", "kmeans"])
def test_an_estimate_does_not_shatter_a_tiny_file(bolt, tmp_path, method):
    demo = load_dataset("demo")
    labelled = list(zip(demo.train.texts, demo.train.labels, strict=True))
    rows = [row for name in demo.classes[:2] for row in [r for r in labelled if r[1] == name][:20]]
    file = tmp_path / "tiny.json"
    file.write_text(json.dumps([{"text": text, "label": label} for text, label in rows]))
    options = ["-m", method, "-e", "tfidf", "--estimate-classes", "--json"]
    (result,) = bolt("run", "-d", file, *options).records
    assert (result["details"]["estimated-classes"], result["class_count"]) == (2, 2)


def test_options_of_one_task_leave_the_other_alone(bolt):
    options = ["--set", "false-reject=0", "--estimate-classes", "--transductive"]
    ostc, gcd = bolt("run", "-e", "tfidf", "--json", *options).records
    assert (ostc["metrics"]["n-f1"], ostc["access"]) == (0, [])
    assert gcd["access"] == ["test-texts", "unlabelled"]
    assert gcd["details"]["estimated-classes"] >= 6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run -m ostc-fats", "Did you mean 'ostc-fast'?"),
        ("run -d bankng", "Did you mean 'banking'?"),
        ("run -e minlm", "Did you mean 'minilm'?"),
        ("run -e ./nowhere", "no config.json"),
        ("run --kcr 25", "--kcr must be above 0 and at most 1"),
        ("run --lar 0", "--lar must be above 0"),
        ("run --fold 5", "from 0 to 4"),
        ("run --seed -1", "--seed must be"),
        ("run --set epochs", "KEY=VALUE"),
        ("run -m ostc-fast --transductive", "is for GCD methods"),
        ("list method", "Did you mean 'methods'?"),
        ("rnu", "Did you mean 'run'?"),
    ],
)
def test_a_users_error_is_short_and_exits_2(bolt_process, arguments, message):
    done = bolt_process(*arguments.split(), status=2)
    assert message in done.stderr
    assert done.stdout == ""
    assert len(done.stderr.splitlines()) <= 2


def test_an_interrupt_inside_generated_code_exits_130(tmp_path):
    """Imports run such code for every dataclass and named tuple."""
    (tmp_path / "slow.py").write_text("exec('raise KeyboardInterrupt')")
    command = [sys.executable, "-m", "bolt_core", "run", "-m", "slow.py:Slow"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.stderr.strip(), done.returncode) == ("Interrupted.", 130)
