"""docs/how-to/plugins.md, followed from outside the repository."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from bolt_core import BoltError, check, new_plugin

PAGE = (Path(__file__).parents[2] / "docs/how-to/plugins.md").read_text("utf-8")


def install(package, site):
    """Into a folder of its own. Returns the environment in which it is installed."""
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-index",
        "--no-build-isolation",
        "--no-deps",
    ]
    subprocess.run([*pip, "--target", site, package], check=True, capture_output=True)
    return {**os.environ, "PYTHONPATH": str(site)}


def passes_its_tests(package, environment):
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=package, env=environment, capture_output=True, text=True)
    assert "2 passed" in done.stdout, done.stdout


@pytest.mark.slow
def test_the_tutorial_adds_a_method_an_encoder_a_dataset_and_a_metric(bolt_process, tmp_path):
    bolt_process("new-plugin", "hello", cwd=tmp_path)
    package = tmp_path / "bolt-hello"
    parts, hooks, presets, _ = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    (package / "src/bolt_hello/parts.py").write_text(parts)
    with (package / "src/bolt_hello/plugin.py").open("a") as file:
        file.write(hooks + presets)
    (package / "src/bolt_hello/presets").mkdir()
    (package / "src/bolt_hello/presets/hello-paper.toml").write_text('dataset = "topics"')
    environment = install(package, tmp_path / "site")
    passes_its_tests(package, environment)

    listed = {record["name"] for record in bolt_process("list", "--json", env=environment).records}
    assert {"hello", "hashed", "topics", "rejected"} <= listed
    commands = re.search(r"## Check and rank.*?```sh\n(.*?)```", PAGE, re.DOTALL)[1].splitlines()
    *_, shown = (
        bolt_process(*shlex.split(line)[1:], cwd=package, env=environment) for line in commands
    )
    assert re.search(r"^\d +hello +hashed .* 3/3", shown.stdout, re.MULTILINE)
    assert "rejected" in shown.stdout
    preset = ["bench", "hello-paper", "-m", "hello", "-e", "hashed", "--dry-run"]
    assert "topics" in bolt_process(*preset, cwd=package, env=environment).stdout


@pytest.mark.slow
def test_a_new_gcd_plugin_passes_its_tests(tmp_path):
    package = new_plugin("My_Clusters", tmp_path / "own", task="gcd")
    passes_its_tests(package, install(package, tmp_path / "site"))


@pytest.mark.parametrize(
    ("name", "message"),
    [("../up", "letters"), ("2fast", "letters"), ("kmeans", "taken"), ("bolt-core", "taken")],
)
def test_a_bad_name_writes_nothing(name, message, tmp_path):
    with pytest.raises(BoltError, match=message):
        new_plugin(name, tmp_path / "new")
    assert not any(tmp_path.iterdir())


def test_an_existing_folder_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(BoltError, match="already exists"):
        new_plugin("fine", tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.slow
@pytest.mark.parametrize("settings", ["ReadingSettings", "Settings"])
def test_the_method_that_declares_more_keeps_the_contract(tmp_path, settings):
    (code,) = re.findall(r"```python\n([^`]*class Centres[^`]*)```", PAGE)
    code = "from bolt_core import Settings\n" + code.replace("[ReadingSettings", f"[{settings}")
    (tmp_path / "centres.py").write_text(code)
    checks = check(str(tmp_path / "centres.py"))
    assert [c.name for c in checks if c.is_note or not c.passed] == ["lacks held-out answers"]
