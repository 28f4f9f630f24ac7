"""`predict`: a classifier's answers for each row of a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from typing import Any, overload

from bolt_core.progress import progress
from bolt_datasets import Table, TableSource, TextColumn, add_columns, open_table, table_writer
from bolt_workflow.classifier import Classifier
from bolt_workflow.records import as_records

ModelLike = Classifier | str | PathLike[str]


@dataclass(frozen=True)
class Written:
    rows: int
    unknown: int


@overload
def predict(
    model: ModelLike,
    data: TableSource,
    *,
    out: None = None,
    top_k: int = 1,
    text_column: TextColumn = None,
) -> Any: ...
@overload
def predict(
    model: ModelLike,
    data: TableSource,
    *,
    out: str | PathLike[str],
    top_k: int = 1,
    text_column: TextColumn = None,
) -> Written: ...
def predict(
    model: ModelLike,
    data: TableSource,
    *,
    out: str | PathLike[str] | None = None,
    top_k: int = 1,
    text_column: TextColumn = None,
) -> Any:
    """Add `prediction`, `is_unknown`, `nearest` and `score` to each row.

    With `out`, rows stream to that file. Otherwise they come back as a list of dicts, or as a
    data frame if `data` is a pandas one.
    """
    classifier = model if isinstance(model, Classifier) else Classifier.load(model)
    if out is None and isinstance(data, list | tuple) and not data:
        return []
    table = open_table(data, text_column=text_column)
    if out is None:
        return as_records(predicted_batches(classifier, table, top_k), like=data)
    rows = unknown = 0
    with table_writer(out, inputs=[table.path]) as writer:
        for columns in predicted_batches(classifier, table, top_k):
            writer.write(columns)
            rows += len(columns["is_unknown"])
            unknown += sum(columns["is_unknown"])
    return Written(rows, unknown)


def predicted_batches(
    classifier: Classifier, table: Table, top_k: int = 1
) -> Iterator[dict[str, list[Any]]]:
    """The table's columns and ours, a few thousand rows at a time."""
    with progress("Predicting") as advance:
        for batch in table.batches():
            yield add_columns(batch.columns, classifier.columns(batch.texts, top_k))
            advance(len(batch))
