"""A folder of results, and its export as one JSON Lines file.

- `cells/ID.json` holds a cell's result, with the fields of `bolt_core.Result`. It adds the `status`
  (`done` or `failed`), the libraries' `versions`, the `hardware`, and `peak_mb`, which is the
  highest use of the host's and the GPU's memory. A failure has `error` and `traceback`.
- `predictions/ID.safetensors` holds the true classes and the method's answers, in the dataset's
  order and without texts.
- `plans/*.jsonl` lists the cells that were asked for, so that a report can show those that never
  ran. Delete a plan that you have abandoned.

Each file is written whole or not at all, so a kill loses only the cells in progress. Two commands
may share a folder, although both may then run the same cell at once.

`--export FILE.jsonl` writes the results as one file to commit or share. That file has no
predictions or tracebacks, and absolute paths in it are cut to their last part. It never replaces a
file that holds anything but results.
"""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save as serialise

from bolt_core.atomic import atomic_path
from bolt_core.digest import content_key
from bolt_core.errors import BoltError
from bolt_core.outputs import Inputs, check_file, check_place
from bolt_core.predictions import ClusterPrediction, OpenSetPrediction, Outcome
from bolt_core.result import RESULT_FORMAT
from bolt_core.specs import Task

logger = logging.getLogger("bolt")

#: `Result.as_dict()` and more. Its "status" is "done", "failed" or "missing".
Record = dict[str, Any]

_LONGEST_RECORD_BYTES = 1 << 24
_NOT_EXPORTED = ("cell", "stamp", "traceback", "gives", "scored", "reading")
_FOLDERS_OF_A_PATH = re.compile(r"(?<![\w:/.])(?:[A-Z]:\\|~?/)(?:[^\s/\\'\"][^/\\\n'\"]*[/\\])+")


class _Outline(msgspec.Struct, kw_only=True):
    """The fields of any record that readers rely on. It may have more."""

    task: Task
    dataset: str
    method: str
    encoder: str
    kcr: Annotated[float, msgspec.Meta(gt=0, le=1)]
    lar: Annotated[float, msgspec.Meta(gt=0, le=1)]
    fold: float
    seed: float
    access: list[str]
    metrics: dict[str, float] = {}
    changed: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    encoder_settings: dict[str, Any] = {}
    details: dict[str, Any] = {}
    stamp: dict[str, str] = {}
    metric_errors: dict[str, str] = {}
    class_count: int | None = None


class _Finished(_Outline, kw_only=True):
    metrics: dict[str, float]
    seconds: float


class Store:
    """A folder of results that `bench` wrote.

    Args:
        folder: The folder's path.

    Example:
        >>> from bolt_core.benchmark.store import Store
        >>> store = Store("runs")
        >>> store.outcome(store.records()[0]).n_known
        6
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        if self.folder.is_file():
            raise BoltError(f"{folder} is a file, and results go in a folder. Choose another.")

    def get(self, cell: str) -> Record | None:
        file = self._result(cell)
        try:
            return _parsed(file.read_bytes(), file)
        except FileNotFoundError:
            return None
        except _DamagedError:
            logger.warning("%s is damaged, so its cell counts as not run.", file)
            return None

    def put(self, record: Record, predictions: bytes | None = None) -> None:
        # The result goes last: if it is there, its predictions are.
        if predictions is not None:
            _write(self._predictions(record["cell"]), predictions)
        _write(self._result(record["cell"]), json.dumps(record).encode())

    def expect(self, outlines: list[Record]) -> None:
        """Note which cells were asked for, so that a report can say which never ran."""
        check_place(self.folder / "plans")
        missing = ({**outline, "status": "missing"} for outline in outlines)
        name = content_key([outline["cell"] for outline in outlines])
        _write(self.folder / "plans" / f"{name}.jsonl", _json_lines(missing).encode())

    def records(self) -> list[Record]:
        """Return a dict for each cell, whether it is done, has failed or never ran."""
        planned = {
            outline["cell"]: outline
            for file in sorted(self.folder.glob("plans/*.jsonl"))
            for outline in _read_lines(file)
        }
        cells = sorted(file.stem for file in self.folder.glob("cells/*.json"))
        found = {cell: record for cell in cells if (record := self.get(cell))}
        return list((planned | found).values())

    def outcome(self, record: Record) -> Outcome[Any] | None:
        """Return the `Outcome` behind the metrics of `record`, or None if it has been deleted."""
        try:
            with safe_open(self._predictions(record["cell"]), "numpy") as file:
                facts = file.metadata()
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (FileNotFoundError, SafetensorError):
            return None
        if any(facts[part] != record["stamp"][part] for part in ("inputs", "code")):
            return None
        kind = OpenSetPrediction if record["task"] == "ostc" else ClusterPrediction
        columns: dict[str, Any] = {each.name: arrays.get(each.name) for each in fields(kind)}
        return Outcome(arrays["truth"], int(facts["n_known"]), kind(**columns))

    def _result(self, cell: str) -> Path:
        return self.folder / "cells" / f"{cell}.json"

    def _predictions(self, cell: str) -> Path:
        return self.folder / "predictions" / f"{cell}.safetensors"


def pack_outcome(outcome: Outcome[Any], stamp: Mapping[str, str]) -> bytes:
    columns = {f.name: getattr(outcome.prediction, f.name) for f in fields(outcome.prediction)}
    arrays = {
        name: np.ascontiguousarray(column)
        for name, column in {"truth": outcome.truth, **columns}.items()
        if column is not None
    }
    facts = {**stamp, "n_known": str(outcome.n_known), "format": str(RESULT_FORMAT)}
    return serialise(arrays, facts)


def read_results(*sources: str | PathLike[str]) -> list[Record]:
    """The records in folders that `bench` wrote, JSON Lines files, and folders of such files."""
    records: list[Record] = []
    for source in map(Path, sources):
        if not source.exists():
            raise BoltError(f"There is no file or folder {source}.")
        if source.is_dir():
            found = Store(source).records()
            found = found or [r for f in sorted(source.glob("*.jsonl")) for r in _read_lines(f)]
        else:
            found = list(_read_lines(source))
        if not found:
            raise BoltError(f"{source} holds no results. `bolt bench --out DIR` makes some.")
        records += found
    return records


def export_results(records: Iterable[Record], file: str | PathLike[str]) -> None:
    _write(check_export(file), exported(records).encode())


def check_export(file: str | PathLike[str], inputs: Inputs = (), heading: str = "") -> Path:
    """Refuse to replace a file unless it starts with a result, or with the line `heading`.

    Results name their datasets by paths that may no longer hold, so the file itself must tell.
    """
    path = check_file(file, inputs)
    if path.exists() and path.stat().st_size:
        with path.open("rb") as lines:
            first = lines.readline(_LONGEST_RECORD_BYTES)
        try:
            if not heading or first.strip() != heading.encode("utf-8", "replace").strip():
                _parsed(first, path)
        except _DamagedError:
            raise BoltError(
                f"{path} holds something other than results, which would be lost. "
                "Choose another name."
            ) from None
    return path


def exported(records: Iterable[Record]) -> str:
    """JSON Lines in a fixed order, without predictions or the folders of any path."""

    def order(record: Record) -> list[Any]:
        names = ("task", "method", "dataset", "encoder", "kcr", "lar", "fold", "seed")
        return [*(record[name] for name in names), str(record.get("changed")), record["access"]]

    records = sorted(records, key=order)
    datasets = _short_names({record["dataset"] for record in records})
    kept = [
        {key: _without_folders(value) for key, value in record.items() if key not in _NOT_EXPORTED}
        | {"dataset": datasets[record["dataset"]]}
        for record in records
    ]
    return _json_lines(kept)


class _DamagedError(BoltError):
    pass


def _parsed(text: bytes, place: object) -> Record:
    try:
        # Python's reader, since a loss that diverged is stored as NaN.
        record = msgspec.convert(json.loads(text.decode("utf-8-sig")), Record)
        if (version := msgspec.convert(record.get("format", 0), int)) > RESULT_FORMAT:
            raise BoltError(
                f"{place} has result format {version}, and this BOLT reads up to "
                f"{RESULT_FORMAT}. Upgrade BOLT to open it."
            )
        is_done = record.setdefault("status", "done") == "done"
        msgspec.convert(record, _Finished if is_done else _Outline)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise _DamagedError(f"{place} is not a result in JSON: {error}.") from None
    return record


def _read_lines(file: Path) -> Iterator[Record]:
    with file.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            if line.strip():
                yield _parsed(line, f"Line {number} of {file}")


def _json_lines(records: Iterable[Record]) -> str:
    return "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in records)


def _write(file: Path, content: bytes) -> None:
    with atomic_path(file) as draft:
        draft.write_bytes(content)


def _short_names(datasets: set[str]) -> dict[str, str]:
    """Without their folders, and numbered where two would then be alike."""
    names: dict[str, str] = {}
    for dataset in sorted(datasets, key=lambda name: (len(name), name)):
        short = _without_folders(dataset.rstrip("/\\"))
        numbered = (short if n == 1 else f"{short} ({n})" for n in count(1))
        names[dataset] = next(name for name in numbered if name not in names.values())
    return names


def _without_folders(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_folders(item) for item in value]
    return _FOLDERS_OF_A_PATH.sub("", value) if isinstance(value, str) else value
