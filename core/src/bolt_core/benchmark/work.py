"""What a worker does with a cell."""

import sys
import traceback
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import lru_cache
from threading import Lock
from typing import Any

from bolt_core.benchmark import machine
from bolt_core.benchmark.cell import Cell
from bolt_core.benchmark.store import Record, pack_outcome
from bolt_core.building import create_encoder, split_settings
from bolt_core.dataset import Dataset
from bolt_core.digest import content_key
from bolt_core.encoder import AnyEncoder
from bolt_core.errors import raised_at
from bolt_core.method_file import EncoderFile
from bolt_core.named_predictions import scored_rows
from bolt_core.runner import run_one

# Seeds and peak memory belong to the process, so its threads take turns.
_ONE_AT_A_TIME = Lock()


@dataclass(frozen=True)
class Finished:
    record: Record
    predictions: bytes | None = None


def run_cell(cell: Cell, dataset: Dataset) -> Finished:
    with _ONE_AT_A_TIME, redirect_stdout(sys.stderr):
        try:
            return _run(cell, dataset)
        except (Exception, SystemExit) as error:
            return failure(cell, raised_at(error), traceback.format_exc())


def failure(cell: Cell, error: str, trace: str = "") -> Finished:
    return Finished({**cell.outline, "status": "failed", "error": error, "traceback": trace})


def _run(cell: Cell, dataset: Dataset) -> Finished:
    stamp, options = cell.stamp(), cell.options.copy()
    options["settings"], for_encoder = split_settings(options["settings"] or {})
    choice = (cell.encoder, tuple(for_encoder.items()), dataset.language)
    encoder = _shared_encoder(*choice)
    if encoder.learns:
        # What it learned of one split must not reach the next.
        encoder = create_encoder(choice[0], for_encoder, dataset.language)
    options["encoder"] = encoder
    with machine.peak_memory() as peak:
        result, outcome, _ = run_one(dataset, cell.spec, **options)
    record = {
        **cell.outline,
        **result.as_dict(),
        # As they were planned, so that finished and unfinished cells are of one entry.
        **{key: cell.outline[key] for key in ("encoder", "changed")},
        "status": "done",
        "peak_mb": peak,
        "hardware": machine.hardware(),
        "versions": machine.versions(),
        "stamp": stamp,
        "gives": sorted(cell.spec.gives),
        "scored": content_key(scored_rows(dataset, result.split)),
    }
    return Finished(record, pack_outcome(outcome, stamp))


@lru_cache(maxsize=1)
def _shared_encoder(
    name: str | EncoderFile, settings: tuple[tuple[str, Any], ...], language: str
) -> AnyEncoder:
    return create_encoder(name, dict(settings), language)
