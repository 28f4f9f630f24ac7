"""Parquet files, a slice at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow
from pyarrow.parquet import ParquetFile

from bolt_core.errors import BoltError, first_line
from bolt_datasets.reading.grid import Grid, Row
from bolt_datasets.reading.source import Source

_SLICE_ROWS = 4096
_BUFFER_BYTES = 1 << 20


def parquet_grid(source: Source) -> Grid:
    def rows() -> Iterator[Row]:
        with _opened(source) as file:
            slices = file.iter_batches(_SLICE_ROWS, use_threads=False)
            columns = ([column.to_pylist() for column in each.columns] for each in slices)
            yield from enumerate((row for each in columns for row in zip(*each, strict=True)), 1)

    with _opened(source) as file:
        return Grid(file.schema_arrow.names, rows)


@contextmanager
def _opened(source: Source) -> Iterator[ParquetFile]:
    try:
        # Unbuffered, a whole row group is loaded, and that is often the whole file.
        with ParquetFile(source.file, buffer_size=_BUFFER_BYTES, pre_buffer=False) as file:
            yield file
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise BoltError(f"{source.name} cannot be read as Parquet: {first_line(error)}") from None
