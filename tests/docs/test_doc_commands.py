"""Every `bolt` command in the docs parses, and the pages print what they show.

A `text` block holds the output of the command above it. A first or last line of `...` stands for
lines left out. `make docs-output` rewrites these blocks, and keeps the length of a shortened one.
"""

import csv
import json
import os
import re
import runpy
import shlex
import shutil
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from textwrap import indent

import pandas as pd
import pytest
from typer.main import get_command

from bolt_core import load_dataset
from bolt_core.cli.app import _build_app
from bolt_datasets import table_writer
from bolt_workflow.discovery.stored import StoredDiscovery

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*/*.md"))]
# The plugin guide has a test of its own, and the published methods take too long.
RUN = [
    page
    for page in PAGES
    if page.parent.name not in ("reference", "results")
    and page.stem not in ("plugins", "published-methods")
]
# These install something, or have a test of their own with a real page or cluster.
NOT_RUN = re.compile(r"(python3|pip|docker) |bolt label(?!.*--table)|.*--scheduler|import dask")
BLOCK = re.compile(r"```(\w+)\n(.*?)```", re.DOTALL)
NUMBER = re.compile(r"([+-]?\d[\d,]*(?:\.\d+)?(?<!,)%?)")
CUT = "..."


def test_every_command_has_real_options():
    lines = [
        line
        for page in PAGES
        for language, code in BLOCK.findall(page.read_text("utf-8"))
        for line in code.replace("\\\n", " ").splitlines()
        if language in ("sh", "bash") and line.startswith("bolt ")
    ]
    assert len(lines) > 40
    for line in lines:
        name, *arguments = shlex.split(line, comments=True)[1:]
        command = get_command(_build_app([name])).commands[name]
        assert command.make_context(name, arguments).args == [], line


def as_shown(printed, shown):
    """The printed lines, cut as the shown ones are."""
    if shown[:1] == [CUT]:
        return [CUT, *printed[1 - len(shown) :]]
    if shown[-1:] == [CUT]:
        return [*printed[: len(shown) - 1], CUT]
    return printed


def drifting(number):
    """What another CPU may print for a number. A row of a small test is worth several points."""
    decimals = len(number.partition(".")[2])
    if decimals == 1 or number.endswith("%"):
        return pytest.approx(value(number), abs=7)
    return pytest.approx(value(number), abs=0.15 if decimals else 2, rel=0.15)


def value(number):
    return float(number.rstrip("%").replace(",", ""))


def agree(printed, shown):
    """Whether the lines have the same words and nearly the same numbers, in any order."""

    def parsed(lines, read):
        parts = [NUMBER.split(" ".join(line.split())) for line in lines]
        parts.sort(key=lambda part: part[::2])
        return [(part[::2], [*map(read, part[1::2])]) for part in parts]

    return parsed(printed, value) == parsed(shown, drifting)


@pytest.mark.parametrize(
    ("printed", "agrees"),
    [
        (["b  0.99", "a 71.0% of 1,100"], True),
        (["a 60.0% of 1,000", "b 0.90"], False),
        (["a 75.0% of 1,000", "b 0.50"], False),
        (["a 75.0% of 2,000", "b 0.90"], False),
        (["a 75.0% of 1,000", "c 0.9"], False),
        (["a 75.0% of 1,000"], False),
    ],
)
def test_output_may_drift_but_not_change(printed, agrees):
    assert agree(printed, ["a 75.0% of 1,000", "b 0.90"]) == agrees


class Reader:
    """Follows a page in the current folder, as its reader would."""

    def __init__(self, request, servers):
        self.fixture, self.servers = request.getfixturevalue, servers

    def run(self, line):
        """Carry out one line of a shell block, and return what it prints."""
        match shlex.split(line, comments=True):
            case ["python", script]:
                runpy.run_path(script)
            case ["cp", source, copy]:
                shutil.copy(source, copy)
            case ["bolt", "review", found]:
                accept_clusters(Path(found))
            case ["bolt", "serve", *arguments]:
                server = self.fixture("bolt_server")("serve", *arguments)
                self.url = self.servers.enter_context(server).url.rstrip("/")
            case ["curl", "localhost:8000/predict", *_, body]:
                status, answer = self.fixture("http")(f"{self.url}/predict", json.loads(body))
                assert status == 200, answer
                return answer
            case ["bolt", *arguments]:
                if "banking" in arguments:
                    self.fixture("mirror")
                return self.fixture("bolt")(*arguments).stdout
            case _:
                pytest.fail(f"No way to run: {line}")
        return ""


def accept_clusters(found):
    """Accept each new cluster under the true label of most of its texts."""
    demo = load_dataset("demo")
    parts = (demo.train, demo.dev, demo.test)
    truth = {text: part.labels[row] for part in parts for row, text in enumerate(part.texts)}
    rows = pd.read_csv(found / "assignments.csv")
    with (found / "decisions.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["cluster", "decision", "name", "into", "text"])
        for cluster in StoredDiscovery.open(found).candidates:
            ((name, _),) = Counter(rows.text[rows.cluster == cluster].map(truth)).most_common(1)
            writer.writerow([cluster, "accept", name, "", ""])


@pytest.fixture
def reader(request, tmp_path, monkeypatch):
    """A reader in a folder with the files that the how-to guides speak of."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    runpy.run_path("examples/demo_files.py")
    rows = pd.read_csv("labelled.csv")
    tickets = {"summary": rows.text.str[:20], "details": rows.text, "queue": rows.label}
    with table_writer("tickets.xlsx") as workbook:
        workbook.write({name: column.tolist() for name, column in tickets.items()})
    Path("classes.txt").write_text("late_delivery\nrefund\nsign_in_problem\n")
    shutil.copy("inbox.csv", "next-week.csv")
    with ExitStack() as servers:
        yield Reader(request, servers)


@pytest.mark.slow
@pytest.mark.parametrize("page", RUN, ids=lambda page: page.stem)
def test_a_page_works_and_prints_what_it_shows(page, reader):
    command, printed, outdated = "", "", []

    def follow(block):
        nonlocal command, printed
        language, code = block.groups()
        if language == "sh":
            # The researchers' tutorial runs the benchmark, so the README need not.
            lines = code.replace("banking", "demo") if page.stem == "README" else code
            for command in lines.splitlines():
                printed = "" if NOT_RUN.match(command) else reader.run(command)
        elif language == "python" and code.startswith("def "):
            assert indent(code, "    ") in Path("examples/nearest_row.py").read_text()
        elif language == "python" and not NOT_RUN.match(code):
            exec(code, {})
        elif language == "text":
            shown = code.splitlines()
            lines = as_shown(printed.rstrip().splitlines(), shown)
            # A cluster's name and typical text win narrowly, so another CPU may choose others.
            stable = slice(3 if command.startswith("bolt discover") else None)
            output = "".join(f"{line}\n" for line in lines)
            if len(lines) != len(shown) or not agree(lines[stable], shown[stable]):
                outdated.append(f"$ {command}\n{output}")
            return f"```text\n{output}```"
        return block[0]

    refreshed = BLOCK.sub(follow, page.read_text("utf-8"))
    if os.environ.get("BOLT_REFRESH_DOCS"):
        page.write_text(refreshed, "utf-8")
    else:
        assert not outdated, "\n".join(
            ["The page shows other output. See `make docs-output`.", *outdated]
        )


def test_no_demo_message_is_in_two_files(reader):
    files = ("labelled.csv", "inbox.csv", "test.csv")
    assert pd.concat(pd.read_csv(name).text for name in files).is_unique
