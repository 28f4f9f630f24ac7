"""JSON Lines and JSON documents."""

import json
from collections.abc import Iterator
from typing import Any

from bolt_core.errors import BoltError, first_line
from bolt_datasets.reading.grid import Grid
from bolt_datasets.reading.records import records_grid
from bolt_datasets.reading.source import Source


def json_lines_grid(source: Source) -> Grid:
    def records() -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(source.lines(), 1):
            if line.strip():
                yield number, _parse(source, line.rstrip(), number)

    return records_grid(source.name, records)


def json_document(source: Source) -> Any:
    def checked(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        """A repeated key replaces the earlier value, which may be all the texts of a class."""
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            for key, value in pairs:
                if isinstance(value, list) and value is not mapping[key]:
                    raise BoltError(f"{source.name} has '{key}' twice. Join the two lists.")
        return mapping

    return _parse(source, source.text(), 1, object_pairs_hook=checked)


def _parse(source: Source, text: str, line: int, **options: Any) -> Any:
    try:
        return json.loads(text, strict=False, **options)
    except json.JSONDecodeError as error:
        line, problem = line + error.lineno - 1, f"{error.msg} (column {error.colno})"
    except (ValueError, RecursionError) as error:
        problem = first_line(error)
    raise BoltError(f"Line {line} of {source.name} is not valid JSON: {problem}.")
