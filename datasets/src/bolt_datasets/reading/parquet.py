"""Parquet files, a slice at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow
from pyarrow.parquet import ParquetFile

from bolt_core.errors import BoltError, first_line
from bolt_datasets.reading.grid import Grid, Row
from bolt_datasets.reading.hugging_face import class_names, with_names
from bolt_datasets.reading.source import Source

_SLICE_ROWS = 4096
_BUFFER_BYTES = 1 << 20


def parquet_grid(source: Source) -> Grid:
    def cells(name: str, column: pyarrow.Array) -> Any:
        if name not in classes:
            return _values(column)
        return with_names(_values(column), classes[name], f"'{name}' in {source.name}")

    def rows() -> Iterator[Row]:
        with _opened(source) as file:
            slices = file.iter_batches(_SLICE_ROWS, use_threads=False)
            columns = (map(cells, each.schema.names, each.columns) for each in slices)
            yield from enumerate((row for each in columns for row in zip(*each, strict=True)), 1)

    with _opened(source) as file:
        classes = class_names(file.schema_arrow.metadata or {})
        return Grid(file.schema_arrow.names, rows)


def _values(column: pyarrow.Array) -> Any:
    """Python's times stop at microseconds, so a finer one is kept as text."""
    try:
        return column.cast(_without_nanoseconds(column.type, as_text=False)).to_pylist()
    except pyarrow.ArrowInvalid:
        return column.cast(_without_nanoseconds(column.type, as_text=True)).to_pylist()


def _without_nanoseconds(kind: pyarrow.DataType, as_text: bool) -> pyarrow.DataType:
    if "[ns" not in str(kind):
        return kind
    if pyarrow.types.is_struct(kind):
        return pyarrow.struct({f.name: _without_nanoseconds(f.type, as_text) for f in kind})
    if pyarrow.types.is_map(kind):
        return pyarrow.map_(kind.key_type, _without_nanoseconds(kind.item_type, as_text))
    if hasattr(kind, "value_type"):
        return pyarrow.large_list(_without_nanoseconds(kind.value_type, as_text))
    if as_text:
        return pyarrow.string()
    if pyarrow.types.is_timestamp(kind):
        return pyarrow.timestamp("us", kind.tz)
    return pyarrow.duration("us") if pyarrow.types.is_duration(kind) else pyarrow.time64("us")


@contextmanager
def _opened(source: Source) -> Iterator[ParquetFile]:
    try:
        # Unbuffered, a whole row group is loaded, and that is often the whole file.
        with ParquetFile(source.file, buffer_size=_BUFFER_BYTES, pre_buffer=False) as file:
            yield file
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise BoltError(f"{source.name} cannot be read as Parquet: {first_line(error)}") from None
