"""CSV and TSV, whatever their separator.

- A title above the header, in the first 30 rows, is skipped with a note. If the first row could be
  the header itself, an error lists its cells, and `--text-column` settles it.
- A `sep=;` line and wholly empty rows are skipped. In a table of one column, a space or `""` is a
  row with an empty text.
- A row with too few cells gets empty ones, with a warning. A row with too many, or an unclosed
  quote, is an error that names the row.
- A last row that starts with "Total" is read as data, with a warning.
- In a TSV file that has a whole row on each line, stray double quotes are part of the text. Other
  TSV files follow CSV's quoting.
- A quoted text of several lines is an error in a `.tsv` or `.txt` table of one column, because two
  stray quotes look the same. In a `.csv` file it is one text.
"""

import csv
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from bolt_core.errors import BoltError
from bolt_core.formulas import unguard_formula
from bolt_datasets import limits
from bolt_datasets.columns import Role
from bolt_datasets.reading.grid import HEAD_ROWS, Grid, Row, find_header, note_skipped_title
from bolt_datasets.reading.source import Source

# No text holds the first of these, so with it the commas in a single column need no quotes.
_SEPARATORS = "\uffff\t;,|"
_EXCEL_HINT = re.compile(r'"?sep=."?[\s,;]*', re.IGNORECASE)
_IDENTIFIER = re.compile(r"[\w.-]*")

logger = logging.getLogger("bolt")


def best_reading(source: Source, text: Role) -> "Delimited":
    """The file split at the separator that makes the best table of its first rows."""
    limits.allow_long_cells()
    return max((Delimited(source, text, each) for each in _SEPARATORS), key=Delimited.merit)


class Delimited:
    """A file as it reads with one separator."""

    def __init__(self, source: Source, text: Role, separator: str) -> None:
        self._source, self._text, self._separator = source, text, separator
        self._is_quoted = True
        self._has_warned = False
        lines = ("" if _EXCEL_HINT.fullmatch(line) else line for line in source.lines())
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        self._head: list[list[str]] = []
        starts = [0]
        with suppress(csv.Error):
            for row in islice(reader, HEAD_ROWS):
                self._head.append(row)
                starts.append(reader.line_num)
        self._header = find_header(self._head, text)
        self._start = starts[self._header]
        self._names, *below = self._head[self._header :] or [[]]
        self._fits = [len(row) == len(self._names) for row in below if row]
        # One column has no separator to show that its quotes may be part of its texts.
        self._is_list = len(self._names) == 1 and source.suffix in {".tsv", ".tab", ".txt"}
        if separator == "\t" and all(map(self._is_whole_row, islice(self._lines(), HEAD_ROWS))):
            self._fits = [True] * len(self._fits)  # Whatever stray quotes made of them.
        line = next(self._lines(), "")
        self._is_spaced = line.count(f"{separator} ") == line.count(separator) > 0

    def merit(self) -> tuple[bool, bool, int, int]:
        is_even = len(self._names) > 1 and 2 * sum(self._fits) >= len(self._fits)
        return is_even, bool(self._text.matches(self._names)), len(self._names), sum(self._fits)

    def is_table(self) -> bool:
        """Whether a file of no declared format is a table rather than a text on each line."""
        is_even, names_text, width, _ = self.merit()
        if self._text.named is not None or (names_text and Role("label").matches(self._names)):
            return True
        if width < 2:
            return names_text and not any(self._head[: self._header])
        if names_text:
            return is_even
        looks_named = all(_IDENTIFIER.fullmatch(name.strip()) for name in self._names)
        return looks_named and bool(self._fits) and all(self._fits) and not self._is_spaced

    def grid(self) -> Grid:
        note_skipped_title(self._source.name, self._head, self._header)
        self._is_quoted = not self._is_unquoted_tsv()
        if self._is_list and self._is_quoted:
            self._refuse_joined_lines()
        _, header = next(self._records(), (0, []))
        names = [unguard_formula(name).strip() for name in header]
        width = _extent(names)
        if width < len(names):
            # A nameless last column is kept if it holds values, and is often only a last comma.
            fitting = (cells for _, cells in self._records() if len(cells) <= len(names))
            width = max(map(_extent, fitting))
        return Grid(names[:width], lambda: self._rows(header, width), has_header_row=True)

    def _rows(self, header: Sequence[str], width: int) -> Iterator[Row]:
        for number, cells in islice(self._records(), 1, None):
            # In a single column, "" or a space is an empty text. Other empty rows are spacing.
            if not any(map(str.strip, cells)) and not (width == 1 and cells):
                continue
            if len(cells) != width:
                cells = self._fitted(number, cells, header, width)
            yield number, list(map(unguard_formula, cells))

    def _fitted(
        self, number: int, cells: Sequence[str], header: Sequence[str], width: int
    ) -> list[str]:
        mismatch = (
            f"Row {number} of {self._source.name} has {len(cells)} "
            f"cell{'s' * (len(cells) > 1)}, but the header names {_extent(header)}."
        )
        if _extent(cells) > width:
            raise BoltError(
                f"{mismatch}\nPut a text that holds {self._separator!r} in double quotes, "
                "or give every column a name."
            )
        if len(cells) < _extent(header) and not self._has_warned:
            logger.warning("%s Missing cells are read as empty, here and below.", mismatch)
            self._has_warned = True
        return [*cells[:width], *[""] * (width - len(cells))]

    def _lines(self) -> Iterator[str]:
        return islice(self._source.lines(), self._start, None)

    def _records(self) -> Iterator[Row]:
        """The header and all below it, numbered as a spreadsheet shows them."""
        taken: list[str] = []

        def lines() -> Iterator[str]:
            for line in self._lines():
                taken.append(line)
                yield line

        reader = csv.reader(
            lines(),
            delimiter=self._separator,
            skipinitialspace=self._is_spaced,
            quoting=csv.QUOTE_MINIMAL if self._is_quoted else csv.QUOTE_NONE,
            strict=True,
        )
        try:
            for number, cells in enumerate(reader, self._header + 1):
                if len(taken) > 1 and self._joins_rows(taken):
                    raise csv.Error
                yield number, cells
                taken.clear()
        except csv.Error as error:
            place = f"line {self._start + reader.line_num - len(taken) + 1} of {self._source.name}"
            if "field limit" in str(error):
                raise limits.too_long(f"The quoted cell that starts on {place}") from None
            raise BoltError(
                f"A double quote on {place} is not closed at the end of its cell.\n"
                'Put the whole cell in double quotes, and write each quote inside it as "".'
            ) from None

    def _is_unquoted_tsv(self) -> bool:
        """Whether quotes are part of the texts, as in a TSV made by joining cells with tabs."""
        is_tsv = self._separator == "\t" or self._is_list
        if not is_tsv or not all(map(self._is_whole_row, self._lines())):
            return False
        try:
            for _ in self._records():
                pass
        except BoltError:
            return True
        return False

    def _refuse_joined_lines(self) -> None:
        """In a single column, a quoted text of several lines looks just like two stray quotes."""
        for number, cells in self._records():
            if any("\n" in cell or "\r" in cell for cell in cells):
                raise BoltError(
                    f"The double quote that starts row {number} of {self._source.name} joins "
                    "several lines.\nIf they are one text, give the file the suffix .csv. "
                    "If each is a row, remove that quote."
                )

    def _joins_rows(self, lines: Sequence[str]) -> bool:
        """Whether two stray quotes have made one record of several rows of a TSV."""
        # Quoted neighbours and indented lines show that the cell really has several lines.
        is_meant = '"\t"' in "".join(lines) or any(line.startswith("\t") for line in lines[1:])
        return self._separator == "\t" and not is_meant and all(map(self._is_whole_row, lines))

    def _is_whole_row(self, line: str) -> bool:
        return line.count("\t") + 1 == len(self._names) or line.isspace()


def _extent(cells: Sequence[str]) -> int:
    """How many cells there are up to the last filled one."""
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1].strip()), 0)
