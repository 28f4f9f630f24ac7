"""JSON Lines, and JSON documents that hold a list of rows or a dict of columns."""

import json
from collections.abc import Iterator
from typing import Any

from bolt_core.errors import BoltError, first_line
from bolt_datasets.reading.grid import Grid
from bolt_datasets.reading.records import object_grid, records_grid
from bolt_datasets.reading.source import Source


def json_lines_grid(source: Source) -> Grid:
    def records() -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(source.lines(), 1):
            if line.strip():
                yield number, _parse(source, line.rstrip(), number)

    return records_grid(source.name, records)


def json_document_grid(source: Source) -> Grid:
    document = _parse(source, source.text(), 1)
    is_one_row = isinstance(document, dict) and any(isinstance(v, str) for v in document.values())
    return object_grid(source.name, [document] if is_one_row else document)


def _parse(source: Source, text: str, line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        line, problem = line + error.lineno - 1, f"{error.msg} (column {error.colno})"
    except (ValueError, RecursionError) as error:
        problem = first_line(error)
    raise BoltError(f"Line {line} of {source.name} is not valid JSON: {problem}.")
