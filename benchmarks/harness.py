"""Measures what `bolt bench` adds to a cell, and how long a report over 10,000 results takes.

Prints one JSON line. `--banking` also times ostc-fast on banking's 45 cells, after a first
pass that fills the embedding cache.
"""

import argparse
import json
import subprocess
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from unittest.mock import patch

import numpy as np

from bolt_core import OpenSetPrediction, OstcMethod, bench, load_dataset, run
from bolt_core.benchmark.grid import read_grids
from bolt_core.benchmark.machine import hardware
from bolt_core.benchmark.store import Store
from bolt_core.building import method_spec

CELLS, RESULTS = 500, 10_000


class Idle(OstcMethod):
    default_encoder = "tfidf"

    def fit(self, data):
        pass

    def predict(self, texts):
        score = np.linspace(0, 1, len(texts))
        return OpenSetPrediction(np.zeros(len(texts), dtype=int), score > 0.5, score)


def command_seconds(*arguments: object) -> float:
    started = perf_counter()
    command = [sys.executable, "-m", "bolt_core", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)
    return round(perf_counter() - started, 2)


def added_milliseconds(folder: Path) -> float:
    """The whole command, start-up included, against a plain loop over `run`."""
    dataset, spec = load_dataset("demo"), method_spec(__file__)
    run(dataset, spec)
    started = perf_counter()
    for seed in range(CELLS):
        run(dataset, spec, seed=seed)
    plain = perf_counter() - started
    whole = command_seconds("bench", "-m", __file__, "--seed", f"0-{CELLS - 1}", "-o", folder)
    return round(1000 * (whole - plain) / CELLS, 1)


def report_seconds(folder: Path) -> dict[str, float]:
    """Over a folder of made-up results on the paper's grid, so that its figures are read too."""
    (outline,) = bench(out=folder / "one", method=__file__, dry_run=True)
    (template,) = bench(out=folder / "one", method=__file__)
    (grid,) = read_grids("bolt", {})
    places = list(product(grid["dataset"], grid["kcr"], grid["lar"], range(5)))
    rng, store, records = np.random.default_rng(0), Store(folder / "many"), []
    for number in range(RESULTS):
        method, place = divmod(number, len(places))
        record = template | dict(zip(("dataset", "kcr", "lar", "fold"), places[place], strict=True))
        metrics = {name: rng.uniform(0, 100) for name in template["metrics"]}
        records.append(record | {"cell": str(number), "method": f"m{method}", "metrics": metrics})
    # Made-up results need not wait for the disk.
    with patch("os.fsync"):
        for record in records:
            store.put(record)
    store.expect([{key: record[key] for key in outline} for record in records])
    formats = ("terminal", "markdown", "csv", "html")
    return {each: command_seconds("report", store.folder, "--format", each) for each in formats}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--banking", action="store_true")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        figures = {
            "added_ms_a_cell": added_milliseconds(folder / "idle"),
            "report_seconds": report_seconds(folder),
        }
        if given.banking:
            grid = ["bench", "bolt", "-d", "banking", "-m", "ostc-fast"]
            command_seconds(*grid, "--kcr", 1, "--lar", 1, "--fold", 0, "-o", folder / "warm")
            for jobs in (1, 2):
                seconds = command_seconds(*grid, "--jobs", jobs, "-o", folder / f"jobs-{jobs}")
                figures[f"banking_seconds_jobs_{jobs}"] = seconds
    print(json.dumps({**figures, "hardware": hardware()}))


if __name__ == "__main__":
    main()
