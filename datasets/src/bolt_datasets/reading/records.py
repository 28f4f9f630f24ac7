"""Python objects: lists of texts or of dicts, dicts of lists, and data frames."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from bolt_core.errors import BoltError
from bolt_datasets.cells import is_missing
from bolt_datasets.reading.grid import Grid

_TEXT = "text"


def records_grid(name: str, records: Callable[[], Iterable[tuple[int, Any]]]) -> Grid:
    """A grid of numbered dicts or texts. A first pass collects the keys, which may vary."""

    def as_dict(number: int, record: Any) -> Mapping[Any, Any]:
        if isinstance(record, Mapping):
            return record
        if isinstance(record, str) or is_missing(record):
            return {_TEXT: record}
        raise BoltError(
            f"Row {number} of {name} is of type {type(record).__name__}. "
            "Each row must be a text, or an object with named fields."
        )

    keys = list(dict.fromkeys(key for record in records() for key in as_dict(*record)))
    return Grid(
        list(map(str, keys)),
        lambda: ((record[0], list(map(as_dict(*record).get, keys))) for record in records()),
    )


def object_grid(name: str, data: Any) -> Grid:
    # Frames are known by their methods, so that no frame library is ever imported.
    if hasattr(data, "to_pydict"):
        return columns_grid(name, data.to_pydict().items())
    if isinstance(data, Mapping) and all(isinstance(each, Mapping) for each in data.values()):
        # pandas' to_dict() and to_json() give each column as values by row index.
        index = dict.fromkeys(row for column in data.values() for row in column)
        return columns_grid(name, ((key, map(data[key].get, index)) for key in data))
    if isinstance(data, Mapping) or (hasattr(data, "iloc") and hasattr(data, "columns")):
        return columns_grid(name, data.items())
    if hasattr(data, "get_columns"):
        return columns_grid(name, ((column.name, column) for column in data.get_columns()))
    values = _as_list(name, data)
    return records_grid(name, lambda: enumerate(values, 1))


def columns_grid(name: str, columns: Iterable[tuple[Any, Any]]) -> Grid:
    named = [(str(key), _as_list(f"'{key}' in {name}", values)) for key, values in columns]
    if len({len(values) for _, values in named}) > 1:
        lengths = ", ".join(f"'{key}' has {len(values)}" for key, values in named)
        raise BoltError(f"The columns of {name} differ in length: {lengths}.")
    return Grid(
        [key for key, _ in named],
        lambda: enumerate(zip(*(values for _, values in named), strict=True), 1),
    )


def _as_list(name: str, values: Any) -> list[Any]:
    if hasattr(values, "isna"):
        return list(values.astype(object).where(~values.isna(), None))
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise BoltError(f"Expected a list of values for {name}, not {type(values).__name__}.")
    return list(values.tolist() if hasattr(values, "tolist") else values)
