"""A user's labelled rows, and the TrainingSet made of them."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

import numpy as np

from bolt_core.access import Access
from bolt_core.errors import BoltError
from bolt_core.protocol import hold_out_dev
from bolt_core.training_set import Labelled, TrainingSet
from bolt_datasets import (
    Batch,
    Table,
    TableSource,
    TextColumn,
    check_unknown_label,
    member_files,
    open_table,
)
from bolt_datasets.reading.hugging_face import named_labels
from bolt_encoders.preparing.preparation import Preparation
from bolt_workflow.label_columns import has_hard_rows
from bolt_workflow.seeds import are_seeds, with_names

MOST_CLASSES = 5_000


@dataclass(frozen=True, eq=False)
class Examples:
    """A user's rows, each in `rows`, `unknown` or `unlabelled`, or counted in `empty`."""

    classes: tuple[str, ...] = ()
    rows: Labelled = field(default_factory=Labelled)
    unknown: tuple[str, ...] = ()
    unlabelled: tuple[str, ...] = ()
    empty: int = 0
    path: Path | None = None
    text_columns: tuple[str, ...] = ()
    #: How many rows `unlabelled` was sampled from.
    unlabelled_rows: int = 0
    #: Of the file that the rows were read from.
    checksum: str | None = None
    #: Whether `bolt label` chose some of the rows for being hard.
    are_hard: bool = False

    @property
    def are_seeds(self) -> bool:
        """Whether the classes have only names or a few examples, which are no sample of texts."""
        labels = (self.classes[label] for label in self.rows.labels)
        return are_seeds(zip(self.rows.texts, labels, strict=True))

    def counts(self) -> dict[str, int]:
        return {
            "labelled": len(self.rows),
            "unknown": len(self.unknown),
            "unlabelled": self.unlabelled_rows,
            "empty": self.empty,
        }

    def prepared(self, preparation: Preparation) -> Self:
        """The same rows, with their texts as `preparation` reads them."""
        return replace(
            self,
            rows=Labelled(tuple(preparation(self.rows.texts)), self.rows.labels),
            unknown=tuple(preparation(self.unknown)),
            unlabelled=tuple(preparation(self.unlabelled)),
        )

    def training_set(
        self,
        access: Collection[Access],
        language: str,
        class_count: int | None = None,
        most_classes: int | None = None,
    ) -> TrainingSet:
        if Access.TEST_TEXTS in access:
            raise BoltError("These settings need the test texts, so they work in `bolt run` only.")
        if {Access.UNKNOWN_TRAIN, Access.UNKNOWN_DEV} & set(access) and not self.unknown:
            raise BoltError("This method needs examples of unknown texts. Give --unknown-label.")
        needs_both = {Access.UNKNOWN_TRAIN, Access.UNKNOWN_DEV} <= set(access)
        offered: dict[Access, Any] = {
            Access.UNLABELLED: self.unlabelled,
            Access.CLASS_COUNT: class_count,
            Access.LABEL_NAMES: self.classes,
            Access.UNKNOWN_TRAIN: self.unknown[::2] if needs_both else self.unknown,
            Access.UNKNOWN_DEV: self.unknown[1::2] if needs_both else self.unknown,
        }
        train, dev = hold_out_dev(self.rows)
        return TrainingSet(
            train=train,
            dev=dev,
            n_known=len(self.classes),
            language=language,
            most_classes=most_classes,
            granted={kind: value for kind, value in offered.items() if kind in access},
        )


def read_examples(
    data: TableSource,
    labels: Iterable[Any] | None = None,
    *,
    text_column: TextColumn = None,
    label_column: str | None = None,
    unknown_label: str | None = None,
) -> Examples:
    """Read a table with a label column, a list of classes, or texts with their `labels`."""
    given = None
    if labels is not None:
        given = open_table(data, text_column=text_column)
        texts, labels = given.read().texts, named_labels(labels)
        if len(texts) != len(labels):
            raise BoltError(f"Got {len(texts)} texts but {len(labels)} labels.")
        data, text_column, label_column = {"text": texts, "label": labels}, None, None
    table = open_table(
        data, text_column=text_column, label_column=label_column, labels="required", class_list=True
    )
    batch = table.read()
    unknown_label = check_unknown_label(unknown_label, batch.labels)
    batch = with_names(batch, table.text_columns[-1], unknown_label)
    filled = [(text, label) for text, label in zip(batch.texts, batch.labels, strict=True) if text]
    known = [(text, label) for text, label in filled if label and label != unknown_label]
    classes = _checked_classes([label for _, label in known], table.name, table.label_column)
    ids = {name: index for index, name in enumerate(classes)}
    return Examples(
        classes,
        Labelled(tuple(text for text, _ in known), np.array([ids[label] for _, label in known])),
        tuple(text for text, label in filled if label and label == unknown_label),
        tuple(text for text, label in filled if not label),
        len(batch) - len(filled),
        table.path,
        tuple((given or table).text_columns),
        checksum=table.checksum(),
        are_hard=has_hard_rows(batch.columns),
    )


def labelled_rows(table: Table) -> Batch:
    """The rows of a table that have both a text and a label."""
    batch = table.read()
    is_kept = [bool(text and label) for text, label in zip(batch.texts, batch.labels, strict=True)]
    if not any(is_kept):
        raise _no_examples(table.name, table.label_column)

    def kept(values: list[Any]) -> list[Any]:
        return list(compress(values, is_kept))

    columns = {name: kept(values) for name, values in batch.columns.items()}
    return Batch(columns, kept(batch.texts), kept(batch.labels), kept(batch.row_numbers))


def paths_among(*sources: object) -> list[Path | None]:
    """The inputs that are files or folders, with None for standard input."""
    paths = [fspath(source) for source in sources if isinstance(source, str | PathLike)]
    given = [None if path == "-" else Path(path).expanduser() for path in paths]
    splits = [path for path in given if path and not path.exists()]
    return [*given, *(shard for split in splits for shard in member_files(split))]


def _no_examples(source: str, column: str | None) -> BoltError:
    return BoltError(f"{source} has no row with both a text and a label in '{column}'.")


def _checked_classes(labels: Sequence[str], source: str, column: str | None) -> tuple[str, ...]:
    sizes = Counter(labels)
    if not sizes:
        raise _no_examples(source, column)
    if len(sizes) > MOST_CLASSES:
        raise BoltError(
            f"'{column}' in {source} has {len(sizes):,} different labels, and the limit is "
            f"{MOST_CLASSES:,}. If that is the wrong column, give --label-column."
        )
    return tuple(sorted(sizes))
