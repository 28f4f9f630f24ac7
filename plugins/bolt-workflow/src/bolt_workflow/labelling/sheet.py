"""The file of labels. It is all that `bolt label` stores, and a spreadsheet may change it.

`bolt label` stores nothing but one CSV or TSV file, which `bolt fit` reads. You can sort it,
correct labels, rename a class or add columns, and an open page takes in such changes.

- `text` is the text, cut at 32,000 characters to fit a spreadsheet's cell. If the input has titles,
  they are in `title`.
- `label` is a class, `none of these`, or empty.
- `suggestion` is the class that the model suggested.
- `chosen_as` says why the text was asked about: it was `unfamiliar`, `rare`, `doubtful` or
  `random`. A row of `--labeled` is `given`. An existing file is used only if it has this column.
- `status` is `skipped`, or `checked` after a second look.

Where this file and `--labeled` disagree about a text, this one counts.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from bolt_core.atomic import real_path
from bolt_core.errors import BoltError
from bolt_core.outputs import check_file
from bolt_datasets import open_table, table_writer
from bolt_datasets.cells import text_key, tidy
from bolt_datasets.columns import distinct_names
from bolt_datasets.labels import as_label
from bolt_encoders.preparing.markup import without_markup
from bolt_workflow.label_columns import ANSWER_COLUMNS, own_spelling

# A spreadsheet's cell holds 32,767 characters, and an emoji counts as two.
_MOST_CELL_UNITS = 32_000


@dataclass(frozen=True, eq=False)
class Entry:
    """A row of the file. Without a `label` it waits for an answer, unless its status is "skipped".

    The status "checked" marks a label that has had a second look. `cells` has the row as it was
    read, with any columns that the user has added.
    """

    text: str
    label: str = ""
    suggestion: str = ""
    reason: str = ""
    status: str = ""
    cells: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def key(self) -> str:
        return text_key(self.text)


def fitting_a_cell(text: str) -> str:
    """The text, or of a very long one the start, without markup. No model reads beyond that."""
    if len(text.encode("utf-16-le")) <= 2 * _MOST_CELL_UNITS:
        return text
    start = without_markup(text).encode("utf-16-le")[: 2 * _MOST_CELL_UNITS]
    return start.decode("utf-16-le", "ignore").strip()


class Sheet:
    """The entries of the file at `path`, which need not exist yet.

    With `has_titles`, a text's first line goes in a column of its own, so that a model which is
    fitted on the file reads titles too.
    """

    def __init__(self, path: str | PathLike[str], inputs: Iterable[Path | None]) -> None:
        if Path(path).suffix.lower() not in (".csv", ".tsv"):
            raise BoltError(f"Cannot keep the labels in {path}: end its name in .csv or .tsv.")
        self.path = check_file(path, inputs)
        self.has_titles = False
        self.entries: list[Entry] = []
        self._columns: list[str] = []
        self._stamp: tuple[int, ...] = ()
        self.refresh()

    def refresh(self) -> bool:
        """Read the file if another program has changed it, and say whether one has."""
        stamp = self._stamp_now()
        # A file that has gone is written again, with every answer.
        if not stamp or stamp == self._stamp:
            return False
        self._read()
        self._stamp = stamp
        return True

    def distinct(self) -> list[Entry]:
        """An entry for each text. Of copies, the last with a label counts."""
        chosen: dict[str, Entry] = {}
        for entry in self.entries:
            if entry.text and (entry.label or entry.key not in chosen):
                chosen[entry.key] = entry
        return list(chosen.values())

    def save(self, entries: list[Entry]) -> None:
        """Replace the file, all or nothing. If that fails, `entries` stay as they were."""
        own = ["title"] * self.has_titles + ["text", *ANSWER_COLUMNS.values()]
        names = dict.fromkeys([*self._columns, *own])
        rows = [self._cells(entry) for entry in entries]
        if rows:
            with table_writer(self.path, quiet=True) as writer:
                writer.write({name: [row.get(name, "") for row in rows] for name in names})
        else:
            real_path(self.path).unlink(missing_ok=True)
        self.entries, self._stamp = entries, self._stamp_now()

    def _cells(self, entry: Entry) -> dict[str, Any]:
        title, _, body = entry.text.partition("\n")
        # Cells are trimmed when they are read, and the text must come back the same.
        is_split = self.has_titles and body and title == title.strip() and body == body.strip()
        text = {"title": title, "text": body} if is_split else {"text": entry.text}
        answer = {column: getattr(entry, name) for name, column in ANSWER_COLUMNS.items()}
        return {**(entry.cells or text), **answer}

    def _read(self) -> None:
        advice = "choose another name. To learn from its labels, give it as --labeled."
        try:
            table = open_table(self.path, labels="required")
        except BoltError as error:
            raise BoltError(f"{error} If `bolt label` did not write it, {advice}") from None
        columns = distinct_names([own_spelling(name) for name in table.columns])
        if not {"text", "label", "chosen_as"} <= set(columns):
            raise BoltError(f"`bolt label` did not write {self.path}, so {advice}")
        batch = table.read()
        self._columns, self.has_titles = columns, "title" in columns
        self.entries = []
        for text, *values in zip(batch.texts, *batch.columns.values(), strict=True):
            cells = dict(zip(columns, values, strict=True))
            answer = {name: tidy(cells.get(column)) for name, column in ANSWER_COLUMNS.items()}
            answer["label"] = as_label(answer["label"]) or ""
            self.entries.append(Entry(text, cells=cells, **answer))

    def _stamp_now(self) -> tuple[int, ...]:
        """What changes with the file's content, or nothing for a missing or empty file."""
        stat = self.path.stat() if self.path.exists() else None
        return (stat.st_ino, stat.st_size, stat.st_mtime_ns) if stat and stat.st_size else ()
