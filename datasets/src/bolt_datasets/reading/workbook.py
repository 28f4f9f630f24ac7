"""Excel and OpenDocument workbooks."""

import zipfile
from dataclasses import dataclass
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from bolt_core.errors import BoltError, first_line
from bolt_datasets import limits
from bolt_datasets.cells import as_text, whole_as_int
from bolt_datasets.columns import Role
from bolt_datasets.reading.grid import HEAD_ROWS, Grid, find_header, note_skipped_title
from bolt_datasets.reading.source import Source


@dataclass
class _Sheet:
    title: str
    rows: list[list[Any]]
    text: Role

    def __post_init__(self) -> None:
        self.head = [[as_text(whole_as_int(c)).strip() for c in r] for r in self.rows[:HEAD_ROWS]]
        self.header = find_header(self.head, self.text)
        self.names = self.head[self.header]


def workbook_grid(source: Source, text: Role) -> Grid:
    """The one visible sheet that has a text column."""
    sheets = [_Sheet(title, rows, text) for title, rows in _visible_sheets(source).items() if rows]
    if not sheets:
        raise BoltError(f"{source.name} is empty.")
    fitting = [sheet for sheet in sheets if text.matches(sheet.names)]
    if len(fitting) > 1:
        titles = ", ".join(f"'{sheet.title}'" for sheet in fitting)
        raise BoltError(
            f"{source.name} has several sheets with a text column: {titles}.\n"
            "Hide the others, or save the one you want as a file of its own."
        )
    sheet = fitting[0] if fitting else max(sheets, key=lambda sheet: len(sheet.rows))
    note_skipped_title(source.name, sheet.head, sheet.header)
    body = [
        (number, row)
        for number, row in enumerate(sheet.rows, 1)
        if number > sheet.header + 1 and any(map(_is_filled, row))
    ]
    used = [
        column
        for column, name in enumerate(sheet.names)
        if name or any(_is_filled(row[column]) for _, row in body)
    ]
    return Grid(
        [sheet.names[column] for column in used],
        lambda: ((number, [whole_as_int(row[column]) for column in used]) for number, row in body),
        has_header_row=True,
    )


def _is_filled(cell: object) -> bool:
    return bool(as_text(cell).strip())


def _visible_sheets(source: Source) -> dict[str, list[list[Any]]]:
    try:
        limits.check_loaded_size(source.name, _unpacked_size(source))
        with source.file.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as workbook:
            return {
                sheet.name: workbook.get_sheet_by_name(
                    sheet.name, load_merged_cells=False
                ).to_python(skip_empty_area=False, empty_as_none=True)
                for sheet in workbook.sheets_metadata
                if (sheet.typ, sheet.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise BoltError(
            f"{source.name} cannot be read as a workbook: {first_line(error)}.\n"
            "If it is an archive, unpack it. If it has a password, save a copy without one."
        ) from None


def _unpacked_size(source: Source) -> int:
    if not zipfile.is_zipfile(source.file):
        return source.size
    with zipfile.ZipFile(source.file) as archive:
        return sum(member.file_size for member in archive.infolist())
