"""The filled cells of a workbook's visible sheets."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import openpyxl
from openpyxl.utils.escape import unescape
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from bolt_core.errors import BoltError, first_line
from bolt_datasets import limits
from bolt_datasets.cells import whole_as_int
from bolt_datasets.reading.source import Source

#: A row's number, and the values that it has, by column.
SparseRow = tuple[int, dict[int, Any]]
_Sheets = dict[str, Iterator[SparseRow]]

# The number formats of postcodes and ids, such as 00000 or 000\-00\-0000.
_PADDED = re.compile(r'0[0\\" -]*0')


@contextmanager
def visible_sheets(source: Source) -> Iterator[_Sheets]:
    """Each sheet's rows by its title. They are read on demand, and empty ones are left out."""
    with _explained(source), source.file.open("rb") as stream, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")
        if zipfile.is_zipfile(stream):
            members = zipfile.ZipFile(stream).infolist()
            limits.check_loaded_size(source.name, sum(member.file_size for member in members))
        limits.check_loaded_size(source.name, source.size)
        yield _xlsx_sheets(stream) or _other_sheets(stream)


@contextmanager
def _explained(source: Source) -> Iterator[None]:
    try:
        yield
    except BoltError:
        raise
    # The parsers of a damaged workbook raise errors of every kind.
    except Exception as error:
        raise BoltError(
            f"{source.name} cannot be read as a workbook: {first_line(error)}.\n"
            "If it is an archive, unpack it. If it has a password, save a copy without one."
        ) from None


def _xlsx_sheets(stream: BinaryIO) -> _Sheets:
    """The sheets of a file that openpyxl opens. It streams rows, and knows number formats."""
    try:
        workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    except Exception:
        return {}
    sheets: list[Any] = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    for sheet in sheets:
        # The stated size is often wrong, and one far cell would widen every row.
        sheet.reset_dimensions()
    return {sheet.title: _sparse(map(_shown, row) for row in sheet.rows) for sheet in sheets}


def _other_sheets(stream: BinaryIO) -> _Sheets:
    """The sheets of any other workbook. Calamine opens more formats, but loads sheets whole."""
    stream.seek(0)
    workbook = CalamineWorkbook.from_filelike(stream)
    return {
        sheet.name: _sparse(
            workbook.get_sheet_by_name(sheet.name, load_merged_cells=False).iter_rows()
        )
        for sheet in workbook.sheets_metadata
        if (sheet.typ, sheet.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    }


def _sparse(rows: Iterable[Iterable[Any]]) -> Iterator[SparseRow]:
    for number, row in enumerate(rows, 1):
        cells = {at: whole_as_int(cell) for at, cell in enumerate(row) if cell not in (None, "")}
        if cells:
            yield number, cells


def _shown(cell: Any) -> Any:
    """A cell's value. An error is empty, and a number keeps the zeros shown in front of it."""
    value = whole_as_int(cell.value)
    if isinstance(value, str):
        return None if cell.data_type == "e" else unescape(value)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date()
    if type(value) is int and value >= 0 and _PADDED.fullmatch(layout := _number_format(cell)):
        layout = layout.replace("\\", "").replace('"', "")
        digits = str(value).zfill(layout.count("0"))
        extra = len(digits) - layout.count("0")
        return digits[:extra] + layout.replace("0", "{}").format(*digits[extra:])
    return value


def _number_format(cell: Any) -> str:
    try:
        return str(cell.number_format)
    except IndexError:  # Some programs write no styles.
        return ""
