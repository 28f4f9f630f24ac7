"""The rows under audit, from any source, as one list."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from bolt_core.building import load_dataset
from bolt_core.dataset import Dataset
from bolt_core.registry import installed
from bolt_datasets import (
    TableSource,
    TextColumn,
    check_unknown_label,
    find_parts,
    look_alike_labels,
    open_table,
)
from bolt_encoders.duplicates import near_duplicate_groups
from bolt_workflow.auditing.findings import Case

WHOLE = "all"

_EXCERPT_CHARACTERS = 300
# About one changed word in a short request. Any lower, and honest paraphrases flood the list.
_NEAR_OVERLAP = 0.75
# Other symbols stay, because C# is not C++.
_SPACES_AND_PUNCTUATION = re.compile(r"""[\s.,;:!?'"()\-。，、！？]+""")


@dataclass
class Corpus:
    """The lists run in step, train first. `typed_labels` keep the spaces around them."""

    name: str
    unknown_label: str | None = None
    paths: list[Path | None] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    labels: list[str | None] = field(default_factory=list)
    typed_labels: list[str | None] = field(default_factory=list)

    def add(
        self,
        part: str,
        numbers: Iterable[int],
        texts: Iterable[str],
        labels: Iterable[str | None],
        typed_labels: Iterable[str | None],
    ) -> None:
        self.numbers += numbers
        self.texts += texts
        self.labels += labels
        self.typed_labels += typed_labels
        self.parts += [part] * (len(self.texts) - len(self.parts))

    @cached_property
    def filled(self) -> list[int]:
        return [row for row, text in enumerate(self.texts) if text]

    @cached_property
    def classes(self) -> list[str | None]:
        """Labels with look-alikes merged, so that one slip is reported by one check."""
        usual = {label: group[0] for group in look_alike_labels(self.labels) for label in group}
        return [label and usual.get(label, label) for label in self.labels]

    @cached_property
    def twins(self) -> list[int]:
        """For each row, the first with the same text but for case, spaces and punctuation."""
        first: dict[str, int] = {}
        return [
            first.setdefault(_SPACES_AND_PUNCTUATION.sub("", text.casefold()) or text, row)
            for row, text in enumerate(self.texts)
        ]

    @cached_property
    def templates(self) -> list[int]:
        """For each row, an id that its near-duplicates share."""
        distinct = sorted(set(self.twins))
        groups = near_duplicate_groups([self.texts[row] for row in distinct], _NEAR_OVERLAP)
        group_of = dict(zip(distinct, groups.tolist(), strict=True))
        return [group_of[twin] for twin in self.twins]

    def place(self, row: int) -> str:
        part = "" if self.parts[row] == WHOLE else f"{self.parts[row]} "
        return f"{part}row {self.numbers[row]}"

    def case(self, row: int, detail: str = "") -> Case:
        text = self.texts[row]
        excerpt = text if len(text) <= _EXCERPT_CHARACTERS else f"{text[:_EXCERPT_CHARACTERS]}..."
        return Case(self.parts[row], self.numbers[row], excerpt, self.labels[row], detail)


def read_corpus(
    data: TableSource | Dataset,
    text_column: TextColumn,
    label_column: str | None,
    unknown_label: str | None,
) -> Corpus:
    columns: dict[str, Any] = {"text_column": text_column, "label_column": label_column}
    if isinstance(data, str) and installed().dataset(data).accepts is None:
        data = load_dataset(data, **columns)
    corpus = _from_dataset(data) if isinstance(data, Dataset) else _from_tables(data, columns)
    corpus.unknown_label = check_unknown_label(unknown_label, corpus.labels) or corpus.unknown_label
    return corpus


def _from_dataset(dataset: Dataset) -> Corpus:
    corpus = Corpus(dataset.name, dataset.out_of_scope)
    for part in ("train", "dev", "test"):
        rows = getattr(dataset, part)
        texts = map(str.strip, rows.texts)
        corpus.add(part, range(1, len(rows) + 1), texts, rows.labels, rows.labels)
    return corpus


def _from_tables(data: TableSource, columns: dict[str, Any]) -> Corpus:
    folder = Path(data).expanduser() if isinstance(data, str | PathLike) else None
    parts = find_parts(folder) if folder and folder.is_dir() else {}
    sources: dict[str, TableSource] = {**parts} or {WHOLE: data}
    tables = {
        part: open_table(each, labels="optional", **columns) for part, each in sources.items()
    }
    corpus = Corpus(tables[WHOLE].name if WHOLE in tables else str(folder))
    for part, table in tables.items():
        batch = table.read(quiet=True)
        cells = batch.columns[table.label_column] if table.label_column else batch.labels
        typed = (
            cell if label and isinstance(cell, str) and cell != cell.strip() else label
            for cell, label in zip(cells, batch.labels, strict=True)
        )
        corpus.add(part, batch.row_numbers, batch.texts, batch.labels, typed)
        corpus.paths += table.files or [None]
    return corpus
