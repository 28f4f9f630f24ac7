"""Runs the published methods to convergence, and appends one JSON line for each cell.

Cells that already have a result in the output file are skipped, so a stopped run can go on.
"""

import argparse
import json
import os
import re
import sys
import tomllib
import traceback
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from bolt_core import run
from bolt_core.benchmark.machine import hardware, versions
from bolt_core.cli.options import parse_assignments
from bolt_encoders.hardware import thread_count

TABLE = Path(__file__).with_suffix(".toml")


@dataclass(frozen=True)
class Cell:
    method: str
    variant: str
    options: dict[str, Any]

    @property
    def id(self) -> str:
        split = (self.options.get(key, "") for key in ("dataset", "kcr", "lar", "fold"))
        parts = (self.method, *split, self.options.get("encoder", ""), self.variant)
        return "/".join(str(part) for part in parts if part != "")


def read_jobs(table: Path, folds: list[int], overrides: dict[str, Any]) -> Iterator[list[Cell]]:
    """Lists of cells, each for one process. `overrides` are settings for every cell."""
    content = tomllib.loads(table.read_text(encoding="utf-8"))
    for runs in content["runs"]:
        methods, splits = runs.pop("methods"), runs.pop("splits")
        variants = {"": {}, **runs.pop("variants", {})}
        groups = [methods] if runs.pop("together", False) else [[method] for method in methods]
        shared = runs.pop("settings", {})
        for group, split, fold in product(groups, splits, runs.pop("folds", folds)):
            options = {"fold": fold, **content["splits"][split], **runs}
            yield [
                Cell(method, variant, {**options, "settings": shared | settings | overrides})
                for variant, settings in variants.items()
                for method in group
            ]


def run_cells(cells: list[Cell], out: Path) -> None:
    for cell in cells:
        try:
            result = run(method=cell.method, **cell.options)
        except Exception as error:
            traceback.print_exc()
            record(cell, {"error": f"{type(error).__name__}: {error}"}, out)
        else:
            facts = {"changed": cell.options["settings"], "hardware": hardware()}
            record(cell, {**result.as_dict(), **facts, "versions": versions()}, out)


def run_apart(cells: list[Cell], out: Path) -> None:
    """In a process of their own, so that a crash or a broken GPU context stops no other job."""
    try:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            process.submit(run_cells, cells, out).result()
    except BrokenProcessPool:
        for cell in unfinished(cells, out):
            record(cell, {"error": "Its process died."}, out)


def record(cell: Cell, outcome: dict[str, Any], out: Path) -> None:
    line = json.dumps({"cell": cell.id, "variant": cell.variant, **outcome}) + "\n"
    # One write in append mode, which other jobs' lines cannot split.
    with out.open("ab", buffering=0) as file:
        file.write(line.encode())
    print(
        cell.id, outcome.get("error") or f"{outcome['seconds']} s {outcome['metrics']}", flush=True
    )


def unfinished(cells: list[Cell], out: Path) -> list[Cell]:
    records = map(json.loads, out.read_text(encoding="utf-8").splitlines())
    done = {each["cell"] for each in records if "error" not in each}
    return [cell for cell in cells if cell.id not in done]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="a JSON Lines file")
    parser.add_argument("--jobs", type=int, default=1, help="processes at once")
    parser.add_argument("--only", default="", help="a regular expression that cell names contain")
    parser.add_argument("--folds", type=int, nargs="+", default=[0])
    parser.add_argument("--table", type=Path, default=TABLE)
    parser.add_argument("--set", action="append", metavar="KEY=VALUE", help="for a trial run")
    parser.add_argument("--list", action="store_true", help="name the cells to run, and stop")
    given = parser.parse_args()

    given.out.parent.mkdir(parents=True, exist_ok=True)
    given.out.touch()
    jobs = [
        unfinished([cell for cell in cells if re.search(given.only, cell.id)], given.out)
        for cells in read_jobs(given.table, given.folds, parse_assignments(given.set))
    ]
    cells = [cell for job in jobs for cell in job]
    if given.list:
        print("\n".join(cell.id for cell in cells))
        return
    os.environ["OMP_NUM_THREADS"] = str(max(1, thread_count() // given.jobs))
    with ThreadPoolExecutor(given.jobs) as pool:
        list(pool.map(lambda job: run_apart(job, given.out), filter(None, jobs)))
    if failed := unfinished(cells, given.out):
        sys.exit(f"Failed: {', '.join(cell.id for cell in failed)}")


if __name__ == "__main__":
    main()
