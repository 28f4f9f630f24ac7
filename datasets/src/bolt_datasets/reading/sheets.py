"""The filled cells of a workbook's visible sheets."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import openpyxl
import xlrd
from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900, from_excel
from openpyxl.utils.escape import unescape
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from bolt_core.errors import BoltError, first_line
from bolt_datasets import limits
from bolt_datasets.cells import whole_as_int
from bolt_datasets.reading.grid import SparseRow
from bolt_datasets.reading.opendocument import opendocument_sheets
from bolt_datasets.reading.source import Source

_Sheets = dict[str, Iterator[SparseRow]]

# The number formats of postcodes and ids, such as 00000 or 000\-00\-0000.
_PADDED = re.compile(r'0[0\\" -]*0')
# A BrtFmt record of .xlsb: its type, size and number, and then a format's length and UTF-16 text.
_XLSB_FORMAT = re.compile(rb"\x2c...(.)\0\0\0(?=(.{0,510}))", re.DOTALL)


@contextmanager
def visible_sheets(source: Source) -> Iterator[_Sheets]:
    """Each sheet's rows by its title. They are read on demand, and empty ones are left out."""
    with _explained(source), source.file.open("rb") as stream, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")
        limits.check_loaded_size(source.name, source.size)
        if not zipfile.is_zipfile(stream):
            yield _xls_sheets(source) or _other_sheets(stream)
            return
        archive = zipfile.ZipFile(stream)
        limits.check_loaded_size(source.name, sum(each.file_size for each in archive.infolist()))
        if "content.xml" in archive.namelist():
            yield opendocument_sheets(source.name, archive.open("content.xml"))
            return
        if "xl/styles.bin" in archive.namelist():
            _refuse_padded_numbers(source.name, archive.read("xl/styles.bin"))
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


def _xls_sheets(source: Source) -> _Sheets:
    """The sheets of a file that xlrd opens. It knows number formats."""
    try:
        book = xlrd.open_workbook(
            source.file, io.StringIO(), use_mmap=False, formatting_info=True, ragged_rows=True
        )
    except Exception:
        return {}
    layouts = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    epoch = CALENDAR_MAC_1904 if book.datemode else CALENDAR_WINDOWS_1900

    def shown(cell: Any) -> Any:
        value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
        layout = layouts[cell.xf_index]
        if cell.ctype == xlrd.XL_CELL_DATE:
            with suppress(OverflowError):  # An id may have been given a date's format.
                value = from_excel(value, epoch, is_timedelta_format(layout))
        return None if cell.ctype == xlrd.XL_CELL_ERROR else _formatted(value, layout)

    visible = (sheet for sheet in book.sheets() if not sheet.visibility)
    return {sheet.name: _sparse(map(shown, row) for row in sheet.get_rows()) for sheet in visible}


def _refuse_padded_numbers(name: str, styles: bytes) -> None:
    """No library tells which cells of an .xlsb file have which format."""
    for length, text in _XLSB_FORMAT.findall(styles):
        if _PADDED.fullmatch(layout := text[: 2 * ord(length)].decode("utf-16-le", "replace")):
            raise BoltError(
                f"{name} has the number format {layout}, whose leading zeros cannot be read from "
                "an .xlsb file.\nSave it as .xlsx."
            )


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
    """The value of an .xlsx cell. An error is empty."""
    if isinstance(cell.value, str):
        return None if cell.data_type == "e" else unescape(cell.value)
    return None if cell.value is None else _formatted(cell.value, _number_format(cell))


def _formatted(value: Any, layout: str) -> Any:
    """A date has no time of midnight, and a number keeps the zeros that `layout` puts first."""
    value = whole_as_int(value)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date()
    if type(value) is int and value >= 0 and _PADDED.fullmatch(layout):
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
