"""Excel workbooks, in which a text is always stored as text."""

import datetime
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from bolt_core.errors import BoltError
from bolt_datasets.cells import as_text, encodable
from bolt_datasets.columns import Columns

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767
# Excel keeps 15 digits, so a longer number, such as an id, is written as text.
_LARGEST_EXACT = 10**15
_DATE_FORMATS = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss"}


class _SheetRows:
    def __init__(self, workbook: Workbook) -> None:
        self._sheet = workbook.add_worksheet()
        self._sheet.freeze_panes(1, 0)
        self._dates = {
            kind: workbook.add_format({"num_format": shown})
            for kind, shown in _DATE_FORMATS.items()
        }
        self._row = 0

    def __call__(self, columns: Columns) -> None:
        if not self._row:
            self._sheet.set_column(0, len(columns) - 1, 20)
            self._write_row(columns)
        for row in zip(*columns.values(), strict=True):
            self._write_row(row)

    def _write_row(self, cells: Iterable[Any]) -> None:
        for column, value in enumerate(cells):
            if self._row >= _MOST_ROWS or column >= _MOST_COLUMNS:
                raise _beyond_excel(f"{_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns")
            if isinstance(value, bool):
                self._sheet.write_boolean(self._row, column, value)
            elif isinstance(value, int | float) and abs(value) < _LARGEST_EXACT:
                self._sheet.write_number(self._row, column, value)
            elif type(value) in self._dates and _is_excel_date(value):
                self._sheet.write_datetime(self._row, column, value, self._dates[type(value)])
            elif text := encodable(as_text(value)):
                self._write_text(column, text)
        self._row += 1

    def _write_text(self, column: int, text: str) -> None:
        if len(text) > _MOST_CHARACTERS:
            raise _beyond_excel(
                f"{_MOST_CHARACTERS:,} characters in a cell, and row {self._row + 1} has more"
            )
        if text.startswith("<r>"):
            # XlsxWriter would copy this into the file as raw XML. In pieces, it is escaped.
            self._sheet.write_rich_string(self._row, column, text[0], text[1], text[2:])
        else:
            self._sheet.write_string(self._row, column, text)


@contextmanager
def workbook_file(path: Path, suffix: str) -> Iterator[Callable[[Columns], None]]:
    options = {"constant_memory": True, "tmpdir": str(path.parent), "use_zip64": True}
    try:
        with Workbook(str(path), options) as workbook:
            yield _SheetRows(workbook)
    except FileCreateError as error:
        raise error.args[0] from None


def _is_excel_date(value: datetime.date) -> bool:
    return value.year > 1900 and getattr(value, "tzinfo", None) is None


def _beyond_excel(limit: str) -> BoltError:
    return BoltError(f"An Excel sheet holds at most {limit}. Write .csv or .parquet instead.")
