"""Writes every table of results in the README and docs/ from the files in results/.

A block runs from a marker to `<!-- end -->`. A marker is `<!-- bolt report ARGUMENTS -->`, or
the name of a function in this file. All other text is kept.
"""

import json
import re
import shlex
from contextlib import chdir
from pathlib import Path
from typing import Any

from render_methods import table
from typer import Typer
from typer.testing import CliRunner

from bolt_report.cli import report

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]

Record = dict[str, Any]


def read(name: str) -> list[Record]:
    file = ROOT / "results" / name
    lines = file.read_text("utf-8").splitlines() if file.exists() else []
    return [each for each in map(json.loads, lines) if each.get("status", "done") == "done"]


def machines(records: list[Record]) -> str:
    names = {record["hardware"]["gpu"] or record["hardware"]["cpu"] for record in records}
    return f"Measured on: {', '.join(sorted(names))}.\n"


def bolt_report(arguments: list[str]) -> list[str]:
    """Files that are not there yet are left out."""
    absent = [name for name in arguments if name.endswith(".jsonl") and not (ROOT / name).exists()]
    arguments = [name for name in arguments if name not in absent]
    if not arguments or arguments[0].startswith("-"):
        return []
    app = Typer()
    app.command()(report)
    with chdir(ROOT):
        done = CliRunner().invoke(app, [*arguments, "--format=markdown"], catch_exceptions=False)
    if done.exit_code:
        raise SystemExit(done.output)
    return [done.stdout]


def training_speed() -> list[str]:
    records = read("training-speed.jsonl")
    rows = []
    for r in records:
        metric = "f1" if "f1" in r else "accuracy"
        rows.append(
            [
                f"`{r['part']}`, {r['epochs']} × {r['rows']:,} rows, batch {r['batch_size']}",
                r["encoder"],
                r["hardware"]["gpu"]
                or f"{r['hardware']['cpu']}, threads: {r['hardware']['threads']}",
                f"{r['seconds']['bolt']:.1f} s",
                f"{r['speed_up']['plain']:.1f}x",
                f"{r['speed_up']['padded']:.0f}x",
                f"{metric} {r[metric]['bolt']:.1f} ({r[metric]['plain']:.1f})",
            ]
        )
    header = [
        "Run",
        "Encoder",
        "Hardware",
        "BOLT",
        "Against plain",
        "Against padded",
        "Score (plain)",
    ]
    return [table(header, rows)] if rows else []


def detector_cost() -> list[str]:
    records = read("detector-cost.jsonl")
    rows = [
        [
            r["encoder"].rpartition("/")[2],
            f"`{r['dataset']}`, {r['epochs']} epochs",
            f"{next(iter(r['seconds'].values())):.1f} s",
            f"{sum(r['seconds'].values()):.1f} s",
            f"{r['eight_over_one']:.2f}x",
        ]
        for r in records
    ]
    return (
        [table(["Model", "Run", "One", "Eight", "Ratio"], rows), machines(records)] if rows else []
    )


def biencoder_cost() -> list[str]:
    """The first detector of a split trains the bi-encoder, and the other seven find it cached."""
    by_split: dict[tuple[str, str], list[float]] = {}
    for r in read("biencoder-runs.jsonl"):
        if r["method"].startswith("biencoder-"):
            by_split.setdefault((r["dataset"], r["encoder"]), []).append(r["seconds"])
    rows = [
        [
            *split,
            f"{seconds[0]:.0f} s",
            f"{sum(seconds):.0f} s",
            f"{sum(seconds) / seconds[0]:.2f}x",
        ]
        for split, seconds in by_split.items()
    ]
    return [table(["Dataset", "Encoder", "One", "Eight", "Ratio"], rows)] if rows else []


def biencoder_speed() -> list[str]:
    records, blocks = read("biencoder-speed.jsonl"), []
    for r in records:
        where = f"With `{r['encoder']}` on `{r['dataset']}` at KCR {r['kcr']:g}"
        runs = [(f"sentence-transformers, {p['updates']:,} updates", p) for p in r["theirs"]]
        for point in r["ours"]:
            settings = " ".join(f"{key}={value}" for key, value in point["settings"].items())
            runs.append((f"BOLT, `{settings}`", point))
        rows = [[name, f"{point['seconds']:.1f}", f"{point['auroc']:.2f}"] for name, point in runs]
        share = r["time_share"]
        verdict = f"takes {share:.2f} of that time" if share else "does not reach it"
        blocks += [
            f"{where}, sentence-transformers first reaches its final AUROC after "
            f"{r['their_seconds']:.1f} s. BOLT {verdict}.\n",
            table(["Run", "Seconds", "Dev AUROC"], rows),
        ]
    return [*blocks, machines(records)] if records else []


def discovery_speed() -> list[str]:
    rows = [
        [
            r["part"],
            r["encoder"],
            r["hardware"]["gpu"] or r["hardware"]["cpu"],
            *(f"{1000 * r['step_seconds'][side]:.0f} ms" for side in ("bolt", "plain")),
            f"{r['speed_up']:.1f}x",
        ]
        for r in read("discovery-speed.jsonl")
    ]
    return [table(["Step", "Encoder", "Hardware", "BOLT", "Plain", "Ratio"], rows)] if rows else []


def interfaces() -> list[str]:
    records = read("interfaces.jsonl")
    cells: dict[str, list[str]] = {}
    for r in records:
        cells.setdefault(r["command"], []).append(f"{r['seconds']:.1f} ({r['python']:.1f})")
    sizes = [f"{rows:,} rows" for rows in sorted({r["rows"] for r in records} - {None})]
    rows = [[f"`{name}`", *[*times, "-"][: len(sizes)]] for name, times in cells.items()]
    return [table(["Command", *sizes], rows), machines(records)] if rows else []


_MARKED = re.compile(
    r"^(<!-- (?:bolt report ([^\n]+)|(\w+)) -->\n).*?^<!-- end -->", re.DOTALL | re.MULTILINE
)


def render(page: Path) -> str:
    def fill(block: re.Match[str]) -> str:
        marker, arguments, name = block.groups()
        parts = globals()[name]() if name else bolt_report(shlex.split(arguments))
        return marker + "\n".join(["", *(parts or ["Nothing is measured yet.\n"]), "<!-- end -->"])

    return _MARKED.sub(fill, page.read_text("utf-8"))


if __name__ == "__main__":
    for page in PAGES:
        if (text := render(page)) != page.read_text("utf-8"):
            page.write_text(text, encoding="utf-8")
