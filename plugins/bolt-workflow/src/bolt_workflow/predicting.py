"""`predict`: a classifier's answers for each row of a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from typing import Any, TypedDict, Unpack, overload

from bolt_core.progress import progress
from bolt_datasets import Table, TableSource, TextColumn, add_columns, table_writer
from bolt_workflow.classifier import Classifier, ModelLike, as_model
from bolt_workflow.examples import paths_among
from bolt_workflow.records import as_records
from bolt_workflow.referring import with_teacher

# An explanation takes dozens of predictions, and the progress bar should still move.
_ROWS_A_BATCH, _EXPLAINED_ROWS_A_BATCH = 4096, 128


@dataclass(frozen=True)
class Written:
    """How many rows `predict` wrote, and how many of them were rejected."""

    rows: int
    unknown: int


class Options(TypedDict, total=False):
    """The options of `predict`, which are those of the command."""

    text_column: TextColumn
    top_k: int
    false_reject: float | None
    min_confidence: float | None
    explain: bool
    labeled: TableSource | None
    label_column: str | None
    teacher: ModelLike | None
    doubtful: float | None


@overload
def predict(
    model: ModelLike, data: TableSource, *, out: None = None, **options: Unpack[Options]
) -> Any: ...
@overload
def predict(
    model: ModelLike, data: TableSource, *, out: str | PathLike[str], **options: Unpack[Options]
) -> Written: ...
def predict(
    model: ModelLike,
    data: TableSource,
    *,
    out: str | PathLike[str] | None = None,
    **options: Unpack[Options],
) -> Any:
    """Classify texts with a fitted model.

    Each row gets the columns `prediction`, `is_unknown`, `nearest`, `score`, `confidence` and
    `reason`.

    Args:
        model: A `Classifier`, or its folder.
        data: A table of texts.
        out: A file to write the rows to, a batch at a time, or "-" for standard output.
        false_reject: The share of texts of known classes that may be wrongly rejected, in place of
            the one that the model was fitted with.
        min_confidence: A text is also rejected if its confidence is below this.
        top_k: How many of the nearest classes to give. The default is 1.
        explain: Whether to add the words that mattered most to each answer.
        labeled: A labelled table, whose three most similar rows are added to each explanation.
        teacher: For a model that `distill` made, its teacher, which then answers the rows on which
            the two are likeliest to differ.
        doubtful: The share of usual texts to pass to the teacher. The default is 0.1. Each row is
            judged alone, so more of an unusual batch may go.
        text_column, label_column: See :mod:`bolt_workflow`.

    Returns:
        The rows as a list of dicts, or as a data frame if `data` is a pandas one. With `out`, it
        returns only the numbers of `rows` and of `unknown` ones.

    Example:
        >>> from bolt_workflow import predict
        >>> row = predict("model", ["I would like to cancel my order."])[0]
        >>> row["prediction"], row["is_unknown"]
        ('cancel_order', False)
    """
    classifier = as_model(model)
    if out is None and isinstance(data, list | tuple) and not data:
        return []
    table = classifier.open(data, options.pop("text_column", None))
    batches = predicted_batches(classifier, table, **options)  # type: ignore[misc]
    if out is None:
        return as_records(batches, like=data)
    rows = unknown = 0
    with table_writer(out, inputs=paths_among(data, options.get("labeled"))) as writer:
        for columns in batches:
            writer.write(columns)
            rows += len(columns["is_unknown"])
            unknown += sum(columns["is_unknown"])
    return Written(rows, unknown)


def predicted_batches(
    classifier: Classifier,
    table: Table,
    *,
    top_k: int = 1,
    false_reject: float | None = None,
    min_confidence: float | None = None,
    explain: bool = False,
    labeled: TableSource | None = None,
    label_column: str | None = None,
    teacher: ModelLike | None = None,
    doubtful: float | None = None,
) -> Iterator[dict[str, list[Any]]]:
    """The table's columns and ours, a batch of rows at a time."""
    classifier = classifier.at(false_reject, min_confidence)
    if teacher is not None:
        teacher = as_model(teacher).at(false_reject, min_confidence)
    answerer = with_teacher(classifier, teacher, doubtful)
    examples = None
    if labeled is not None:
        like = classifier.with_notes(text_columns=classifier.text_columns or table.text_columns)
        examples, explain = like.index(labeled, label_column=label_column), True
    with progress("Predicting") as advance:
        for batch in table.batches(_EXPLAINED_ROWS_A_BATCH if explain else _ROWS_A_BATCH):
            added = answerer.columns(batch.texts, top_k, explain=explain)
            added |= examples.columns(batch.texts) if examples else {}
            yield add_columns(batch.columns, added)
            advance(len(batch))
