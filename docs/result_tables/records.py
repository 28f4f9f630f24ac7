"""Reads the files in results/."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bolt_core.benchmark.store import read_results
from bolt_report.board import Board, boards

RESULTS = Path(__file__).resolve().parents[2] / "results"

Record = dict[str, Any]


class NotMeasuredError(Exception):
    """A table's file is absent."""


def _file(name: str) -> Path:
    if not (file := RESULTS / f"{name}.jsonl").exists():
        raise NotMeasuredError(f"`results/{file.name}` has not been recorded.")
    return file


def read(name: str, **wanted: object) -> list[Record]:
    """The lines that a script in benchmarks/ printed, where they have the `wanted` values."""
    return where(map(json.loads, _file(name).read_text("utf-8").splitlines()), **wanted)


def runs(*names: str, **wanted: object) -> list[Record]:
    """The results that `bolt bench` exported, where they have the `wanted` values."""
    return where(read_results(*map(_file, names)), **wanted)


def where(records: Iterable[Record], **wanted: object) -> list[Record]:
    return [each for each in records if all(each.get(key) == wanted[key] for key in wanted)]


def by(records: Iterable[Record], key: str) -> dict[Any, Record]:
    """The records by their value of `key`. Of two with one value, the later counts."""
    return {record[key]: record for record in records}


def board_of(records: list[Record], with_published: bool = True) -> Board:
    """The runs of one task, lined up as `bolt report` does it."""
    (board,) = boards(records, (), with_published)
    return board
