"""Runs the cells that a folder of results still lacks.

The whole grid is checked, and its datasets are loaded, before any cell runs. A cell that raises an
error, or whose process dies, is recorded as failed, and the others go on. A metric that raises an
error loses only its own figure.

To resume, run the same command again. Failed cells are tried again. A finished cell runs again only
if its rows, known classes, settings, encoder's folder or code have changed. A new or changed metric
is computed from the saved predictions.
"""

import logging
from collections.abc import Callable
from contextlib import closing
from os import PathLike
from time import monotonic
from typing import Any

from bolt_core.benchmark.cell import Cell
from bolt_core.benchmark.cluster import DaskWorkers
from bolt_core.benchmark.grid import GridSource, read_grids
from bolt_core.benchmark.local import LocalWorkers, share_machine
from bolt_core.benchmark.planning import plan
from bolt_core.benchmark.store import Record, Store
from bolt_core.benchmark.work import Finished
from bolt_core.errors import BoltError
from bolt_core.progress import progress
from bolt_core.runner import measure

logger = logging.getLogger("bolt")

_SECONDS_BETWEEN_LOG_LINES = 60


def bench(
    grid: GridSource = None,
    *,
    out: str | PathLike[str],
    jobs: int = 1,
    jobs_per_gpu: int = 1,
    scheduler: object = None,
    dry_run: bool = False,
    redo: bool = False,
    on_record: Callable[[Record], object] = lambda record: None,
    **options: Any,
) -> list[Record]:
    """Score methods on every combination of some options, as `bolt bench` does.

    One combination is called a cell. Cells that `out` already holds are not run again.

    Args:
        grid: The path of a TOML grid file, or the name of a preset.
        out: The folder in which to keep the results.
        jobs: How many cells to run at a time on this machine.
        jobs_per_gpu: How many jobs may share one GPU.
        scheduler: A Dask scheduler's address, or a cluster object, whose workers run the cells.
        dry_run: Whether to check the grid without running any cell.
        redo: Whether to run finished cells again.
        on_record: A function that is called with each cell's record as soon as it is known.
        **options: The options of `run` and `load_dataset`, each as one value or a list of values.
            They override those of `grid`.

    Returns:
        A dict for each cell, with the fields of `Result` and a `status`. That is "done" or
        "failed", or in a dry run "missing" for a cell that has yet to run.

    Example:
        >>> from bolt_core import bench
        >>> records = bench(method="ostc-fast", encoder="tfidf", fold=[0, 1], out="runs")
        >>> [record["status"] for record in records]
        ['done', 'done']
    """
    if scheduler and jobs != 1:
        raise BoltError("--jobs is for this machine. With --scheduler, start more Dask workers.")
    store, environments = Store(out), share_machine(jobs, jobs_per_gpu)
    planned = plan(read_grids(grid, options))
    records: dict[str, Record] = {}

    def saved(cell: Cell) -> Finished | None:
        return None if redo else _saved(store, cell)

    def finish(cell: Cell, finished: Finished) -> None:
        record = records[cell.id] = finished.record
        if not dry_run and record != store.get(cell.id):
            store.put(record, finished.predictions)
        if record["status"] == "failed":
            logger.warning("Failed: %s: %s", describe(record), record["error"])
        for name, error in record.get("metric_errors", {}).items():
            logger.warning("The metric %s failed on %s: %s", name, describe(record), error)
        on_record(record)

    for cell in planned.cells:
        if finished := saved(cell):
            finish(cell, finished)
        elif dry_run:
            finish(cell, Finished({**cell.outline, "status": "missing"}))
    if pending := [cell for cell in planned.cells if cell.id not in records]:
        workers = DaskWorkers(scheduler) if scheduler else LocalWorkers(environments)
        with closing(workers), progress("Cells", len(pending)) as advance:
            store.expect([cell.outline for cell in planned.cells])
            logger.info("Cells: %d to run, %d already done.", len(pending), len(records))
            log = _progress_log(len(pending))
            for cell, finished in workers.run(pending, planned.datasets, saved):
                # Another bench on this folder may have succeeded where this one failed.
                has_failed = finished.record["status"] == "failed"
                finish(cell, (saved(cell) if has_failed else None) or finished)
                advance(1)
                log()
    return [records[cell.id] for cell in planned.cells]


def describe(record: Record) -> str:
    return "{method} on {dataset}, KCR {kcr:g}, LAR {lar:g}, fold {fold}".format(**record)


def _saved(store: Store, cell: Cell) -> Finished | None:
    """The stored result if it still holds. New or failed metrics come from its predictions."""
    record, stamp = store.get(cell.id), cell.stamp()
    if not record or record["status"] != "done":
        return None
    is_current = record.get("stamp") == stamp
    if is_current and not record.get("metric_errors"):
        return Finished(record)
    if (outcome := store.outcome({**record, "stamp": stamp})) is None:
        return Finished(record) if is_current else None
    metrics, errors = measure(cell.spec, outcome)
    return Finished({**record, "metrics": metrics, "metric_errors": errors, "stamp": stamp})


def _progress_log(total: int) -> Callable[[], None]:
    """Counts cells, and now and then logs the time left, for a job with no terminal."""
    started = logged = monotonic()
    done = 0

    def count() -> None:
        nonlocal done, logged
        done += 1
        if monotonic() - logged > _SECONDS_BETWEEN_LOG_LINES:
            logged = monotonic()
            minutes = (logged - started) / done * (total - done) / 60
            logger.info("%d of %d cells, about %.0f min left.", done, total, minutes)

    return count
