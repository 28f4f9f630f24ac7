"""OpenDocument spreadsheets, read from their XML because calamine fills in every empty cell."""

import datetime
import re
from collections.abc import Iterator
from typing import IO, Any
from xml.etree.ElementTree import Element, iterparse

from bolt_datasets import limits
from bolt_datasets.cells import whole_as_int
from bolt_datasets.reading.grid import SparseRow

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "style", "table", "text")
)
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
_MARKS = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_PADDED = re.compile(r"0[\d -]*\d")
_DURATION = re.compile(r"PT(\d+)H(\d+)M([\d.]+)S")
# About what a cell takes in memory. A few bytes can repeat one billions of times.
_CELL_BYTES = 100


def opendocument_sheets(name: str, content: IO[bytes]) -> dict[str, Iterator[SparseRow]]:
    """The visible sheets in `content`, which is the file's content.xml."""
    sheets: dict[str, Iterator[SparseRow]] = {}
    hidden_styles = set()
    runs: list[tuple[range, dict[int, Any]]] = []
    number, size = 1, 0
    for _, element in iterparse(content):
        if element.tag == f"{_TABLE}table-row":
            numbers = range(number, number + int(element.get(f"{_TABLE}number-rows-repeated", 1)))
            cells: dict[int, Any] = {}
            for columns, value in _filled(element):
                size += len(numbers) * len(columns) * _CELL_BYTES + len(str(value))
                limits.check_loaded_size(name, size)
                cells |= dict.fromkeys(columns, value)
            if cells:
                runs.append((numbers, cells))
            number = numbers.stop
            element.clear()
        elif element.tag == f"{_TABLE}table":
            if element.get(f"{_TABLE}style-name") not in hidden_styles:
                rows = ((row, cells) for numbers, cells in runs for row in numbers)
                sheets[element.attrib[f"{_TABLE}name"]] = rows
            runs, number = [], 1
        elif element.tag == f"{_STYLE}style" and element.findall(f"*[@{_TABLE}display='false']"):
            hidden_styles.add(element.get(f"{_STYLE}name"))
    return sheets


def _filled(row: Element) -> Iterator[tuple[range, Any]]:
    """Each value in a row, and the columns that hold it."""
    column = 0
    for cell in row:
        columns = range(column, column + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
        if (value := _value(cell)) not in (None, ""):
            yield columns, value
        column = columns.stop


def _value(cell: Element) -> Any:
    """A cell's value. An error is empty, and a number keeps the zeros shown in front of it."""
    if cell.get(f"{_CALC}value-type") == "error":
        return None
    shown = "\n".join(map(_text, cell.findall(f"{_TEXT}p")))
    if number := cell.get(f"{_OFFICE}value"):
        value = whole_as_int(float(number))
        is_padded = _PADDED.fullmatch(shown) and int(re.sub(r"\D", "", shown)) == value
        return shown if is_padded else value
    if day := cell.get(f"{_OFFICE}date-value"):
        moment = datetime.datetime.fromisoformat(day)
        return moment.date() if moment.time() == datetime.time() else moment
    if parts := _DURATION.fullmatch(cell.get(f"{_OFFICE}time-value", "")):
        hours, minutes, seconds = map(float, parts.groups())
        taken = datetime.timedelta(hours=hours, minutes=minutes, seconds=seconds)
        return taken if taken.days else (datetime.datetime.min + taken).time()
    if truth := cell.get(f"{_OFFICE}boolean-value"):
        return truth.lower() == "true"
    return cell.get(f"{_OFFICE}string-value") or shown


def _text(element: Element) -> str:
    """The words of a paragraph, through its links and formatting."""
    count = min(int(element.get(f"{_TEXT}c", 1)), limits.MAX_TEXT_CHARACTERS)
    text = _MARKS.get(element.tag, "") * count + (element.text or "")
    for child in element:
        text += _text(child) + (child.tail or "")
        if len(text) > limits.MAX_TEXT_CHARACTERS:
            raise limits.too_long("A cell")
    return text
