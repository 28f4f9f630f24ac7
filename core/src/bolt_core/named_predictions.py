"""A run's predictions with their texts and class names, as rows and as a CSV file.

`bolt run --predictions FILE.csv` and `bolt report --predictions FILE.csv` write a row for each
scored text, in the dataset's order.

- `row`, `text` and `label` are the text's position in the scored part, counted from 0, the text,
  and its true class.
- `is_known` says whether that class is one of the known ones.
- `predicted` is the class that the method gave. It is empty for unknown and for a new cluster. A
  method that names no class gives `(known)`.
- `nearest` and `score`, for OSTC, are the closest known class and how unknown the text is.
- `cluster`, for GCD, is the cluster's number.
- The columns from `dataset` to `changed` say which run the row belongs to.
"""

import csv
from collections.abc import Collection, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from bolt_core.atomic import atomic_path
from bolt_core.benchmark.store import check_export
from bolt_core.dataset import Dataset, Rows
from bolt_core.errors import BoltError
from bolt_core.formulas import guard_formula
from bolt_core.outputs import Inputs
from bolt_core.predictions import NONE, ClusterPrediction, Outcome

_OF_THE_RUN = ("dataset", "method", "encoder", "kcr", "lar", "fold", "seed", "sampling", "split")
_OF_THE_TEXT = ("row", "text", "label", "is_known")
_OF_THE_ANSWER = ("predicted", "nearest", "score", "cluster")
COLUMNS = (*_OF_THE_TEXT, *_OF_THE_ANSWER, *_OF_THE_RUN, "access", "changed")


def scored_rows(dataset: Dataset, split: str) -> Rows:
    return dataset.dev if split == "dev" else dataset.test


def named_predictions(
    record: Mapping[str, Any],
    scored: Rows,
    known: Sequence[str],
    outcome: Outcome[Any],
    gives: Collection[str],
) -> list[dict[str, Any]]:
    """One row a scored text. `outcome` is in their order, and `gives` as in a `MethodSpec`."""

    def names(ids: Iterable[int]) -> list[str | None]:
        return [None if each == NONE else known[each] for each in ids]

    answer = outcome.prediction
    columns: dict[str, Sequence[Any]] = {
        "row": range(len(scored)),
        "text": scored.texts,
        "label": scored.labels,
        "is_known": (~outcome.truly_unknown).tolist(),
    }
    if isinstance(answer, ClusterPrediction):
        columns |= {"predicted": names(answer.known), "cluster": answer.cluster.tolist()}
    else:
        if "class" in gives:
            columns["nearest"] = names(answer.nearest)
        if "class" in gives and "decision" in gives:
            columns["predicted"] = names(answer.label)
        elif "decision" in gives:
            columns["predicted"] = [None if each else "(known)" for each in answer.is_unknown]
        if "score" in gives:
            columns["score"] = answer.score.tolist()
    shared = dict.fromkeys(COLUMNS) | {name: record[name] for name in _OF_THE_RUN}
    shared["access"] = " ".join(record["access"])
    shared["changed"] = " ".join(f"{k}={v}" for k, v in record.get("changed", {}).items())
    rows = zip(*columns.values(), strict=True)
    return [shared | dict(zip(columns, row, strict=True)) for row in rows]


def check_predictions_file(file: str | PathLike[str], inputs: Inputs = ()) -> Path:
    if Path(file).suffix.lower() != ".csv":
        raise BoltError(f"--predictions writes CSV, so end its name in .csv, unlike {file}.")
    return check_export(file, inputs, heading=",".join(COLUMNS))


def write_predictions(rows: Iterable[Mapping[str, Any]], file: str | PathLike[str]) -> None:
    with (
        atomic_path(check_predictions_file(file)) as draft,
        draft.open("w", encoding="utf-8", errors="replace", newline="") as stream,
    ):
        writer = csv.writer(stream)
        writer.writerow(COLUMNS)
        writer.writerows(
            [guard_formula(each) if isinstance(each, str) else each for each in row.values()]
            for row in rows
        )
