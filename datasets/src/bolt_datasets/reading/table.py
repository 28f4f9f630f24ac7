"""A user's texts and labels, from a file, standard input or Python objects."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Literal

from bolt_core.digest import checksum
from bolt_core.errors import BoltError
from bolt_datasets import limits
from bolt_datasets.cells import as_text, plain_text, tidy
from bolt_datasets.columns import Columns, Role, TextColumn, Wanted, distinct_names, listed
from bolt_datasets.labels import as_label, look_alike_labels
from bolt_datasets.reading.by_class import classes_grid, holds_classes
from bolt_datasets.reading.class_list import with_empty_texts
from bolt_datasets.reading.folders import member_files
from bolt_datasets.reading.formats import file_grid
from bolt_datasets.reading.grid import Grid, Row, joined
from bolt_datasets.reading.hugging_face import named_grid
from bolt_datasets.reading.records import object_grid
from bolt_datasets.reading.source import Source

#: This type is any table: a path, "-" for standard input, a list of texts or of dicts, a dict of
#: lists, or a data frame.
TableSource = str | PathLike[str] | Iterable[Any] | Mapping[str, Any]

_SAMPLE_ROWS = 20
_TOTALS = {"total", "totals", "grand total"}

logger = logging.getLogger("bolt")


@dataclass(frozen=True)
class Batch:
    """Some rows of a `Table`.

    Attributes:
        columns: Every value of the input as it was typed, by column.
        texts: Each row's text, trimmed, in NFC form, and with plain quotes and dashes. A row
            without one has "".
        labels: Each row's label, or None.
        row_numbers: The numbers that a spreadsheet shows for CSV and workbooks, or the line numbers
            for JSON Lines and plain text. Other rows are counted from 1.

    Example:
        >>> from bolt_datasets import open_table
        >>> batch = open_table([{"text": " Hello ", "label": 7.0}], labels="required").read()
        >>> batch.texts, batch.labels
        (['Hello'], ['7'])
    """

    columns: Columns
    texts: list[str]
    labels: list[str | None]
    row_numbers: list[int]

    def __len__(self) -> int:
        return len(self.texts)


@dataclass(frozen=True)
class Table:
    """A user's rows, as `open_table` found them. They can be read any number of times.

    Attributes:
        name: What messages call it.
        path: Its path, or None for standard input and Python objects.
        files: The files that hold the rows. There are several if `path` is a folder or a split.
        columns: The names of all its columns.
        text_columns: The columns whose filled cells, joined by line breaks, make a row's text.
        label_column: The column of labels, or None.

    Example:
        >>> from bolt_datasets import open_table
        >>> [batch.texts for batch in open_table(["a", "b", "c"]).batches(2)]
        [['a', 'b'], ['c']]
    """

    name: str
    path: Path | None
    files: list[Path]
    columns: list[str]
    text_columns: list[str]
    label_column: str | None
    _grid: Grid
    _bytes: int

    def batches(self, size: int = 4096) -> Iterator[Batch]:
        """Yield the rows as `Batch` objects of at most `size` rows each."""
        rows = self._rows()
        while some := list(islice(rows, size)):
            yield self._batch(some)

    def read(self, *, quiet: bool = False) -> Batch:
        """Return all rows as one `Batch`. Unless `quiet`, warn of labels that look like typos."""
        limits.check_loaded_size(self.name, self._bytes)
        rows = limits.within_loaded_size(self.name, self._rows(), lambda row: row[1])
        batch = self._batch(list(rows))
        if not quiet and (groups := look_alike_labels(batch.labels)):
            logger.warning(
                "%s: the labels %s differ only in case, spacing or a full stop, but count as "
                "separate classes.%s",
                self.name,
                " and ".join(map(repr, groups[0])),
                f" So do {len(groups) - 1} more such groups." if groups[1:] else "",
            )
        return batch

    def checksum(self) -> str | None:
        """Return the SHA-256 of its file, or of its files' checksums joined, or else None."""
        sums = [checksum(file) for file in self.files if file.is_file()]
        return sha256("".join(sums).encode()).hexdigest() if sums[1:] else next(iter(sums), None)

    def _rows(self) -> Iterator[Row]:
        row: Row = (0, [""])
        for row in self._grid.rows():
            yield row
        number, cells = row
        if self._grid.has_header_row and as_text(cells[0]).strip(" :").casefold() in _TOTALS:
            logger.warning("%s: row %d looks like totals, but is read as data.", self.name, number)

    def _batch(self, rows: Sequence[Row]) -> Batch:
        numbers = [number for number, _ in rows]
        values = zip(*(cells for _, cells in rows), strict=True)
        columns = dict(zip(self.columns, map(list, values), strict=True))
        if self.label_column is not None:
            columns[self.label_column] = list(
                map(self._one_label, numbers, columns[self.label_column])
            )
        parts = [map(plain_text, self._strings(c, columns, numbers)) for c in self.text_columns]
        texts = ["\n".join(filter(None, row)) for row in zip(*parts, strict=True)]
        labels = self._strings(self.label_column, columns, numbers)
        return Batch(columns, texts, list(map(as_label, labels)), numbers)

    def _one_label(self, number: int, cell: Any) -> Any:
        """Annotation tools keep even a single label in a list."""
        if isinstance(cell, str | bytes | Mapping) or not isinstance(cell, Iterable):
            return cell
        labels = {tidy(each): each for each in cell if tidy(each)}
        if len(labels) > 1:
            raise BoltError(
                f"Row {number} of {self.name} has {len(labels)} labels: {listed(labels)}.\n"
                "A text belongs to one class. Keep one label, or join them into a single name."
            )
        return next(iter(labels.values()), None)

    def _strings(self, column: str | None, columns: Columns, numbers: list[int]) -> list[str]:
        if column is None:
            return [""] * len(numbers)
        for number, value in zip(numbers, columns[column], strict=True):
            if isinstance(value, str):
                if len(value) > limits.MAX_TEXT_CHARACTERS:
                    raise limits.too_long(f"'{column}' in row {number} of {self.name}")
            elif isinstance(value, Iterable):
                raise BoltError(
                    f"'{column}' in row {number} of {self.name} is of type "
                    f"{type(value).__name__}. Each row takes one text and at most one label."
                )
        return list(map(tidy, columns[column]))


def open_table(
    source: TableSource,
    *,
    text_column: TextColumn = None,
    label_column: str | None = None,
    labels: Literal["required", "optional", "ignored"] = "ignored",
    titles: bool = True,
    class_list: bool = False,
) -> Table:
    """Open a table, and find its text and label columns.

    Args:
        source: A path, "-" for standard input, a list of texts or of dicts, a dict of lists, or a
            data frame. It must have at least one row.
        text_column, label_column: These are as :mod:`bolt_workflow` describes them.
        labels: Whether a label column is "required", "optional" or "ignored".
        titles: Whether a `title` or `subject` column is read before the text, if `text_column` is
            not given.
        class_list: Whether a single column of class names is read as labels without texts.

    Returns:
        The `Table`, whose rows have not been read yet.

    Example:
        >>> from bolt_datasets import open_table
        >>> table = open_table("labelled.csv", labels="optional")
        >>> table.text_columns, table.label_column
        (['text'], 'label')
    """
    named = [text_column] if isinstance(text_column, str) else list(text_column or ())
    roles = [Role("text", each) for each in named] or [Role("text")]
    text, label = roles[0], Role("label", label_column)
    wanted = Wanted(text, label, needs_labels=labels == "required")
    name, path, sources = "the input", None, []
    if isinstance(source, str | PathLike):
        name = fspath(source)
        path = None if name == "-" else Path(name).expanduser()
        members = member_files(path) if path else []
        sources = [Source(each) for each in list(map(str, members)) or [name]]
        grids = [file_grid(each, wanted) for each in sources]
        name, grid = (name, joined(grids)) if members else (sources[0].name, grids[0])
    elif isinstance(source, Mapping) and holds_classes(source, wanted):
        grid = classes_grid(name, source)
    else:
        grid = named_grid(name, object_grid(name, source), source)
    if not grid.names:
        raise BoltError(f"{name} has no rows.")
    if class_list:
        grid = with_empty_texts(name, grid, wanted)

    names = list(grid.names)
    if len(names) == 1 and not grid.has_header_row and not named:
        texts_in = names
    else:
        texts_in = list(dict.fromkeys(role.choose(name, names) for role in roles))
    if labels != "ignored" and label_column in texts_in:
        raise BoltError(f"'{label_column}' cannot be both the text column and the label column.")
    others = [other for other in names if other not in texts_in]
    is_wanted = labels == "optional" and (label_column is not None or label.matches(others))
    labels_in = label.choose(name, names, texts_in) if labels == "required" or is_wanted else None
    if not (first_rows := [cells for _, cells in islice(grid.rows(), _SAMPLE_ROWS)]):
        raise BoltError(f"{name} has a header but no rows.")

    columns = distinct_names(names)
    text_columns = [columns[names.index(each)] for each in texts_in]
    if titles and not named:
        titled = set(Role("title").matches(others)) - set(label.matches(others))
        text_columns[:0] = [
            columns[at]
            for at, each in enumerate(names)
            if each in titled and not any(isinstance(row[at], list | dict) for row in first_rows)
        ]
    labelled = None if labels_in is None else columns[names.index(labels_in)]
    files, size = [each.path for each in sources if each.path], sum(each.size for each in sources)
    return Table(name, path, files, columns, text_columns, labelled, grid, size)
