"""Times every command and its Python function on a small and a large input, as JSON lines.

The encoder is `tfidf`, which caches nothing, so that what is timed is BOLT's own work.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from made_up import made_up, write
from measuring import command, emit, timed

import bolt_core
import bolt_workflow
from bolt_report import report
from bolt_workflow.discovery.decisions import Decisions, Verdict
from bolt_workflow.discovery.stored import StoredDiscovery

SIZES, CLASSES = (500, 20_000), 40
TFIDF = {"encoder": "tfidf"}

#: A command line, and the same work in Python. The two write to different places.
Job = tuple[str, Callable[[], Any]]


def without_input() -> Iterator[Job]:
    yield "list", bolt_core.list_installed
    yield "cache", bolt_core.cache
    yield "new-plugin first", lambda: bolt_core.new_plugin("second")
    yield "check ostc-fast -e tfidf", lambda: bolt_core.check("ostc-fast", **TFIDF)


def on_files(rows: int) -> Iterator[Job]:
    """Later jobs read what earlier ones wrote. A quarter of the inbox's classes are new."""
    write(Path("in.csv"), made_up(rows, CLASSES * 3 // 4, seed=rows))
    write(Path("inbox.csv"), made_up(rows, CLASSES, seed=rows + 1))
    yield "audit in.csv -e tfidf", lambda: bolt_workflow.audit("in.csv", **TFIDF)
    yield "run -d in.csv -e tfidf", lambda: bolt_core.run("in.csv", **TFIDF)
    yield (
        "bench -d in.csv -m ostc-fast -e tfidf --fold 0-4 -o runs",
        lambda: bolt_core.bench(
            dataset="in.csv", method="ostc-fast", fold="0-4", out="runs-2", **TFIDF
        ),
    )
    yield "report runs -o 1.html", lambda: report("runs").save("2.html")
    yield "fit in.csv -e tfidf -o m", lambda: bolt_workflow.fit("in.csv", out="m2", **TFIDF)
    yield (
        "predict m inbox.csv -o 1.csv",
        lambda: bolt_workflow.predict("m", "inbox.csv", out="2.csv"),
    )
    yield "evaluate m inbox.csv", lambda: bolt_workflow.evaluate("m", "inbox.csv")
    yield "distill m inbox.csv -o s", lambda: bolt_workflow.distill("m", "inbox.csv", out="s2")
    yield "export m -o e", lambda: bolt_workflow.export("m", "e2")
    yield (
        "label inbox.csv --table 20 -e tfidf -o labels.csv",
        lambda: bolt_workflow.label("inbox.csv", table=20, out="labels-2.csv", **TFIDF),
    )
    yield (
        "discover inbox.csv --labeled in.csv -e tfidf -o found",
        lambda: accept_all(
            bolt_workflow.discover("inbox.csv", labeled="in.csv", out="found-2", **TFIDF)
        ),
    )
    yield (
        "promote found-2 --model m --labeled in.csv -o m3",
        lambda: bolt_workflow.promote("found-2", model="m", labeled="in.csv", out="m4"),
    )
    yield "review found", lambda: until_ready(bolt_workflow.review, "found")
    yield "serve m", lambda: until_ready(bolt_workflow.serve, "m")


def accept_all(found: bolt_workflow.Discovery) -> None:
    decisions = Decisions(StoredDiscovery.open("found-2"))
    for cluster in found.new_clusters:
        decisions.decide(cluster.cluster, Verdict("accept", f"new {cluster.cluster}"))
    decisions.save()


def until_ready(server: Callable[..., Any], folder: str) -> None:
    def stop(*_: object) -> None:
        raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        server(folder, port=0, on_ready=stop)


def command_until_ready(*arguments: str) -> dict[str, float]:
    started, line = perf_counter(), [sys.executable, "-m", "bolt_core", *arguments]
    with subprocess.Popen([*line, "--port=0", "--json"], stdout=subprocess.PIPE) as process:
        json.loads(process.stdout.readline())
        process.kill()
    return {"seconds": round(perf_counter() - started, 2)}


def main() -> None:
    for rows in (None, *SIZES):
        with TemporaryDirectory() as scratch, chdir(scratch):
            for line, function in on_files(rows) if rows else without_input():
                name = line.split()[0]
                whole = command_until_ready if name in ("review", "serve") else command
                emit(command=name, rows=rows, **whole(*line.split()), python=timed(function)[1])


if __name__ == "__main__":
    main()
