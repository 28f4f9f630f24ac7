"""Every `bolt` command in the docs parses, and those that need no download or server run."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

from bolt_core.cli.app import _build_app
from bolt_workflow.discovery.stored import StoredDiscovery

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Each of these has a test of its own, with a real server or cluster.
NOT_RUN_HERE = re.compile(r"^bolt (serve|review|bench bolt)\b|^(from|import).*\breview\b", re.M)
PUBLIC_DATASETS = re.compile(r"\b(banking|20ng-paper)(,\w+)*")


def blocks(page, *languages):
    fenced = re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    return [code.replace("\\\n", " ") for language, code in fenced if language in languages]


def commands(page):
    return re.findall(r"^bolt .*", "".join(blocks(page, "sh", "bash")), re.MULTILINE)


def test_every_command_has_real_options():
    lines = [line for page in PAGES for line in commands(page)]
    assert len(lines) > 40
    for line in lines:
        name, *arguments = shlex.split(line, comments=True)[1:]
        command = get_command(_build_app([name])).commands[name]
        assert command.make_context(name, arguments).args == [], line


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The files that the pages speak of, made from the demo."""
    folder = tmp_path_factory.mktemp("docs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        runpy.run_path(str(ROOT / "examples/demo_files.py"))
    (folder / "splits").mkdir()
    header, *rows = (folder / "labelled.csv").read_bytes().splitlines(keepends=True)
    for name, part in (("train", rows[::2]), ("dev", rows[1::4]), ("test", rows[3::4])):
        (folder / f"splits/{name}.csv").write_bytes(b"".join([header, *part]))
    with (folder / "splits/test.csv").open("a", encoding="utf-8") as test:
        test.write("Who won the cup?,other\n")
    shutil.copy(folder / "labelled.csv", folder / "tickets.csv")
    (folder / "classes.csv").write_text("label\nlate_delivery\nrefund\nsign_in_problem\n")
    for name in ("backlog.csv", "week-2.csv"):
        shutil.copy(folder / "inbox.csv", folder / name)
    return folder


def accept_new_clusters(found):
    rows = [f"{id_},accept,topic {id_},," for id_ in StoredDiscovery.open(found).candidates]
    lines = ["cluster,decision,name,into,text", *rows]
    (found / "decisions.csv").write_text("\n".join(lines), encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "README",
        *(
            f"docs/{n}"
            for n in (
                "workflow",
                "discover",
                "evaluate",
                "review",
                "audit",
                "files",
                "run",
                "distill",
            )
        ),
    ],
)
def test_a_page_works_from_top_to_bottom(name, folder, bolt, tmp_path, monkeypatch):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    page = ROOT / f"{name}.md"
    for line in commands(page):
        line = PUBLIC_DATASETS.sub("demo", line).replace("-e mpnet", "-e minilm")
        if line.startswith("bolt review"):
            accept_new_clusters(tmp_path / "found")
        if not NOT_RUN_HERE.match(line):
            bolt(*shlex.split(line, comments=True)[1:])
    for code in blocks(page, "python"):
        if not NOT_RUN_HERE.search(code):
            exec(code, {})
