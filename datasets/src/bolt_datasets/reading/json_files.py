"""JSON Lines, and JSON documents that hold a list of rows or an object of columns."""

import json
import logging
from collections.abc import Iterator
from typing import Any

from bolt_core.errors import BoltError, first_line
from bolt_datasets.columns import Role, listed
from bolt_datasets.reading.grid import Grid
from bolt_datasets.reading.records import columns_grid, object_grid, records_grid
from bolt_datasets.reading.source import Source

# Where web services put the rows of a reply.
_ROW_KEYS = {"data", "items", "records", "results", "rows"}
_DEEPEST = 5

logger = logging.getLogger("bolt")


def json_lines_grid(source: Source) -> Grid:
    def records() -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(source.lines(), 1):
            if line.strip():
                yield number, _parse(source, line.rstrip(), number)

    return records_grid(source.name, records)


def json_document_grid(source: Source, text: Role) -> Grid:
    document = _parse(source, source.text(), 1)
    if not isinstance(document, dict):
        return object_grid(source.name, document)
    if {"columns", "data"} <= document.keys() <= {"columns", "index", "data"}:
        return _split_grid(source.name, document)
    own = [document[key] for key in text.matches(list(document))]
    has_text = any(isinstance(value, str) for value in own)
    found = dict(_row_lists(document, text))
    if not found or any(_is_column(value) for value in own):
        is_one_row = has_text or any(isinstance(value, str) for value in document.values())
        return object_grid(source.name, [document] if is_one_row else _keyed_rows(document, text))
    path = next(iter(found))
    if len(found) > 1 or (has_text and path[-1] not in _ROW_KEYS):
        raise BoltError(
            f"{source.name} has texts in several places: "
            f"{listed([*text.matches(list(document)), *map('.'.join, found)])}.\n"
            "Save the list of rows alone. If the whole object is one row, put it in [ ]."
        )
    logger.info("%s: the rows are read from '%s'.", source.name, ".".join(path))
    return object_grid(source.name, found[path])


def _row_lists(
    value: dict[str, Any], text: Role, path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    """The lists inside an object that could be its rows, with the keys that lead to them."""
    for key, inner in value.items():
        if isinstance(inner, dict) and len(path) < _DEEPEST:
            yield from _row_lists(inner, text, (*path, key))
        elif isinstance(inner, list) and (key in _ROW_KEYS or _are_rows(inner, text)):
            yield (*path, key), inner


def _keyed_rows(document: dict[str, Any], text: Role) -> Any:
    """The rows of an object that has one for each id. Any other object holds columns."""
    rows = list(document.values())
    return (
        rows if all(isinstance(row, dict) for row in rows) and _are_rows(rows, text) else document
    )


def _are_rows(values: list[Any], text: Role) -> bool:
    return any(isinstance(row, dict) and text.matches(list(row)) for row in values[:100])


def _is_column(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(cell, str) for cell in value)


def _split_grid(name: str, document: dict[str, Any]) -> Grid:
    """Names in 'columns' and lists of values in 'data', as pandas' "split" layout has them."""
    try:
        columns = list(zip(document["columns"], *document["data"], strict=True))
    except (TypeError, ValueError):
        raise BoltError(f"Each row in 'data' of {name} needs a value for each column.") from None
    return columns_grid(name, ((key, values) for key, *values in columns))


def _parse(source: Source, text: str, line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        line, problem = line + error.lineno - 1, f"{error.msg} (column {error.colno})"
    except (ValueError, RecursionError) as error:
        problem = first_line(error)
    raise BoltError(f"Line {line} of {source.name} is not valid JSON: {problem}.")
