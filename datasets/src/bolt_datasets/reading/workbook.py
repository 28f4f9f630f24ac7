"""Excel and OpenDocument workbooks: choosing the sheet, and its rows as a table.

A workbook with several visible sheets of rows is read only if exactly one of them has the column
that `--text-column` names, or a column called `text`, `sentence`, `utterance` or `message`.
Otherwise the error lists the sheets. A number keeps the leading zeros that its format shows, as in
the postcode `00501`. An `.xlsb` file with such a format is refused, so save it as `.xlsx`.
"""

import logging
from collections.abc import Iterator
from itertools import chain, islice

from bolt_core.errors import BoltError
from bolt_datasets import limits
from bolt_datasets.cells import as_text
from bolt_datasets.columns import Role, listed
from bolt_datasets.reading.grid import HEAD_ROWS, Grid, SparseRow, find_header, note_skipped_title
from bolt_datasets.reading.sheets import visible_sheets
from bolt_datasets.reading.source import Source

logger = logging.getLogger("bolt")


class _Sheet:
    """A sheet of which only the first rows have been read."""

    def __init__(self, title: str, rows: Iterator[SparseRow], text: Role) -> None:
        self.title = title
        self.top = dict(islice(rows, HEAD_ROWS))
        self.rows = chain(self.top.items(), rows)
        width = max((max(cells) + 1 for cells in self.top.values()), default=0)
        self.head = [
            [as_text(self.top.get(number, {}).get(column)).strip() for column in range(width)]
            for number in range(1, HEAD_ROWS + 1)
        ]
        self.header = find_header(self.head, text)
        self.names = self.head[self.header]


def workbook_grid(source: Source, text: Role) -> Grid:
    with visible_sheets(source) as visible:
        sheets = [_Sheet(title, rows, text) for title, rows in visible.items()]
        sheet = _choose(source.name, [sheet for sheet in sheets if sheet.top], text)
        rows = (row for row in sheet.rows if row[0] > sheet.header + 1)
        body = list(limits.within_loaded_size(source.name, rows, lambda row: row[1].values()))
    note_skipped_title(source.name, sheet.head, sheet.header)
    names = {column: name for column, name in enumerate(sheet.names) if name}
    filled = [(number, cells) for number, cells in body if any(map(_is_filled, cells.values()))]
    used = sorted({*names, *(c for _, cells in filled for c in cells if _is_filled(cells[c]))})
    # In a single column, a space is an empty text. Other empty rows are spacing.
    kept = body if len(used) == 1 else filled
    return Grid(
        [names.get(column, "") for column in used],
        lambda: ((number, list(map(cells.get, used))) for number, cells in kept),
        has_header_row=True,
    )


def _choose(name: str, sheets: list[_Sheet], text: Role) -> _Sheet:
    """The only sheet with rows, or the only one that surely has the text column."""
    if not sheets:
        raise BoltError(f"{name} is empty.")
    tables = [sheet for sheet in sheets if sum(map(len, sheet.top.values())) > 1] or sheets[:1]
    # A name such as 'Description' is no proof, because a legend has it too.
    sure = [sheet for sheet in tables if text.is_sure_of(sheet.names)]
    if len(sure or tables) > 1:
        described = "; ".join(
            f"'{sheet.title}' has {listed(filter(None, sheet.names))}" for sheet in sure or tables
        )
        advice = "Hide" if sure else "Name the text column with --text-column, hide"
        raise BoltError(
            f"{name} has several sheets that could hold the texts: {described}.\n"
            f"{advice} the other sheets, or save the one you want as a file of its own."
        )
    sheet = (sure or tables)[0]
    if len(tables) > 1:
        logger.info("%s: the sheet '%s' is read.", name, sheet.title)
    return sheet


def _is_filled(cell: object) -> bool:
    return not (isinstance(cell, str) and cell.isspace())
