"""Writes the tables of published-results.md from the files in results/. Its prose is kept."""

import csv
import json
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

from render_methods import table

PAGE = Path(__file__).with_name("published-results.md")
RESULTS = PAGE.parents[1] / "results"
METRICS = {"ostc": ["f1", "k-f1", "n-f1"], "gcd": ["acc", "k-acc", "n-acc"]}

Record = dict[str, Any]


def read(name: str) -> list[Record]:
    file = RESULTS / name
    lines = file.read_text("utf-8").splitlines() if file.exists() else []
    return [record for record in map(json.loads, lines) if "error" not in record]


def paper_figures() -> dict[tuple[Any, ...], float]:
    with (RESULTS / "paper-figures.csv").open(encoding="utf-8", newline="") as file:
        return {
            (r["dataset"], float(r["kcr"]), float(r["lar"]), r["method"], r["metric"]): float(
                r["value"]
            )
            for r in csv.DictReader(file)
        }


def machines(records: list[Record]) -> str:
    names = {record["hardware"]["gpu"] or record["hardware"]["cpu"] for record in records}
    return f"Measured on: {', '.join(sorted(names))}.\n"


def scores() -> list[str]:
    records, paper = read("published-runs.jsonl"), paper_figures()
    splits: dict[tuple[Any, ...], dict[tuple[str, ...], list[Record]]] = defaultdict(dict)
    for r in sorted(records, key=lambda r: ("-" in r["method"], r["method"], r["variant"])):
        rows = splits[r["task"], r["dataset"], r["kcr"], r["lar"]]
        rows.setdefault((r["method"], r["variant"], r["encoder"]), []).append(r)
    blocks = []
    for (task, dataset, kcr, lar), rows in sorted(splits.items()):
        metrics, lines = METRICS[task], []
        for (method, variant, encoder), folds in rows.items():
            line = [f"`{method}` {variant}".strip(), encoder.rpartition("/")[2], len(folds)]
            for metric in metrics:
                theirs = paper.get((dataset, kcr, lar, method, metric))
                ours = f"{mean(fold['metrics'][metric] for fold in folds):.1f}"
                line.append(ours if theirs is None else f"{ours} ({theirs:.1f})")
            lines.append([*line, ", ".join(folds[0]["access"])])
        header = ["Method", "Encoder", "Folds", *(f"`{m}` (paper)" for m in metrics), "Access"]
        blocks += [
            f"### {task.upper()} on `{dataset}`, KCR {kcr}, LAR {lar}\n",
            table(header, lines),
        ]
    return [*blocks, machines(records)] if records else []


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


def render() -> str:
    page = PAGE.read_text("utf-8")
    for part in (scores, training_speed, detector_cost):
        start, end = f"<!-- {part.__name__} -->\n", "<!-- end -->"
        before, _, rest = page.partition(start)
        body = "\n".join(["", *(part() or ["Nothing is measured yet.\n"]), ""])
        page = before + start + body + rest[rest.index(end) :]
    return page


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
