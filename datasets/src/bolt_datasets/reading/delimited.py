"""CSV and TSV, whatever their separator."""

import csv
import logging
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from bolt_core.errors import BoltError
from bolt_core.formulas import unguard_formula
from bolt_datasets import limits
from bolt_datasets.columns import Role
from bolt_datasets.reading.grid import HEAD_ROWS, Grid, Row, find_header, note_skipped_title
from bolt_datasets.reading.source import Source

# Where a header holds two of these, the later one is likelier to be part of a name.
_SEPARATORS = "\t;,|"
_LONGEST_HEADER = 5000
_EXCEL_HINT = re.compile(r'"?sep=."?\s*', re.IGNORECASE)
_IDENTIFIER = re.compile(r"[\w.-]*")

logger = logging.getLogger("bolt")


class _OneColumn(csv.excel):
    """With a separator that no text holds, commas in the only column need no quotes."""

    delimiter = "\uffff"


class Delimited:
    """The separator is read off the header, because free text is full of commas and tabs."""

    def __init__(self, source: Source, text: Role) -> None:
        limits.allow_long_cells()
        self._source = source
        self._text = text
        lines = [
            "" if _EXCEL_HINT.fullmatch(line) else line[:_LONGEST_HEADER]
            for line in islice(source.lines(), HEAD_ROWS)
        ] or [""]
        dialects = [_sniff(line) for line in lines]
        self._head = [
            next(csv.reader([line], dialect)) for line, dialect in zip(lines, dialects, strict=True)
        ]
        self._header = find_header(self._head, text)
        self._dialect = dialects[self._header]
        self._has_warned = False

    def is_table(self) -> bool:
        """Whether a file of no declared format is a table rather than a text on each line."""
        header = [cell.strip() for cell in self._head[self._header]]
        names_text = bool(self._text.matches(header))
        if self._text.named is not None or (names_text and Role("label").matches(header)):
            return True
        if len(header) < 2:
            return names_text and not any(self._head[: self._header])
        below = csv.reader(islice(self._source.lines(), self._header + 1, HEAD_ROWS), self._dialect)
        fits = [len(row) == len(header) for row in below if row]
        if names_text:
            return sum(fits) >= len(fits) / 2
        is_spaced = self._dialect.skipinitialspace
        return (
            bool(fits) and all(fits) and not is_spaced and all(map(_IDENTIFIER.fullmatch, header))
        )

    def grid(self) -> Grid:
        note_skipped_title(self._source.name, self._head, self._header)
        _, header = next(self._records(), (0, []))
        names = [unguard_formula(name).strip() for name in header]
        while names and not names[-1]:
            names.pop()
        return Grid(names, lambda: self._rows(len(names)), has_header_row=True)

    def _rows(self, width: int) -> Iterator[Row]:
        for number, cells in islice(self._records(), 1, None):
            # A lone "" is how one column holds an empty text. Other empty rows are spacing.
            if not any(map(str.strip, cells)) and not (width == 1 and cells == [""]):
                continue
            if len(cells) != width:
                cells = self._fitted(number, cells, width)
            yield number, list(map(unguard_formula, cells))

    def _fitted(self, number: int, cells: Sequence[str], width: int) -> list[str]:
        mismatch = (
            f"Row {number} of {self._source.name} has {len(cells)} "
            f"cell{'s' * (len(cells) > 1)}, but the header names {width}."
        )
        if any(map(str.strip, cells[width:])):
            raise BoltError(
                f"{mismatch}\nPut a text that holds {self._dialect.delimiter!r} in double quotes, "
                "or give every column a name."
            )
        if len(cells) < width and not self._has_warned:
            logger.warning("%s Missing cells are read as empty, here and below.", mismatch)
            self._has_warned = True
        return [*cells[:width], *[""] * (width - len(cells))]

    def _records(self) -> Iterator[Row]:
        """The header and all below it, numbered as a spreadsheet shows them."""
        reader = csv.reader(
            islice(self._source.lines(), self._header, None),
            delimiter=self._dialect.delimiter,
            skipinitialspace=self._dialect.skipinitialspace,
            strict=True,
        )
        lines_read = 0
        try:
            for number, cells in enumerate(reader, self._header + 1):
                yield number, cells
                lines_read = reader.line_num
        except csv.Error as error:
            place = f"line {self._header + lines_read + 1} of {self._source.name}"
            if "field limit" in str(error):
                raise limits.too_long(f"The quoted cell that starts on {place}") from None
            raise BoltError(
                f"A double quote on {place} is not closed at the end of its cell.\n"
                'Put the whole cell in double quotes, and write each quote inside it as "".'
            ) from None


def _sniff(line: str) -> type[csv.Dialect]:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(line.rstrip("\r\n"), _SEPARATORS)
    except csv.Error:
        return _OneColumn
