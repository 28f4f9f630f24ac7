"""Finds the rows in a JSON or YAML document.

A JSON file may hold an object or a string on each line, an array of those, or an object of columns.
Every layout of pandas' `to_json()` that names the columns is read. In an object such as
`{"message": "ok", "data": [...]}`, the rows are the one array that has a text field, or that is
called `data`, `items`, `records`, `results` or `rows`.
"""

import logging
from collections.abc import Iterator
from typing import Any

from bolt_core.errors import BoltError
from bolt_datasets.columns import ROW_KEYS, Role, Wanted, listed
from bolt_datasets.reading.by_class import classes_grid, holds_classes
from bolt_datasets.reading.grid import Grid
from bolt_datasets.reading.rasa import is_rasa, rasa_grid
from bolt_datasets.reading.records import columns_grid, object_grid

_DEEPEST = 5

logger = logging.getLogger("bolt")


def document_grid(name: str, document: Any, wanted: Wanted) -> Grid:
    text = wanted.text
    if not isinstance(document, dict):
        return object_grid(name, document)
    if is_rasa(document):
        return rasa_grid(name, document)
    if {"columns", "data"} <= document.keys() <= {"columns", "index", "data"}:
        return _split_grid(name, document)
    if holds_classes(document, wanted):
        return classes_grid(name, document)
    own = [document[key] for key in text.matches(list(document))]
    has_text = any(isinstance(value, str) for value in own)
    found = dict(_row_lists(document, text))
    if not found or any(_is_column(value) for value in own):
        is_one_row = has_text or any(isinstance(value, str) for value in document.values())
        return object_grid(name, [document] if is_one_row else _keyed_rows(document, text))
    path = next(iter(found))
    if len(found) > 1 or (has_text and path[-1] not in ROW_KEYS):
        raise BoltError(
            f"{name} has texts in several places: "
            f"{listed([*text.matches(list(document)), *map('.'.join, found)])}.\n"
            "Save the list of rows alone. If the whole object is one row, put it in [ ]."
        )
    logger.info("%s: the rows are read from '%s'.", name, ".".join(path))
    return object_grid(name, found[path])


def _row_lists(
    value: dict[str, Any], text: Role, path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    """The lists inside an object that could be its rows, with the keys that lead to them."""
    for key, inner in value.items():
        if isinstance(inner, dict) and len(path) < _DEEPEST:
            yield from _row_lists(inner, text, (*path, key))
        elif isinstance(inner, list) and (key in ROW_KEYS or _are_rows(inner, text)):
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
