"""Parquet. A column's type is known only once all its rows are, so batches wait on disk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from bolt_core.errors import BoltError, first_line
from bolt_datasets.cells import as_text, encodable, is_missing
from bolt_datasets.columns import Columns


@contextmanager
def parquet_file(path: Path, suffix: str) -> Iterator[Callable[[Columns], None]]:
    waiting: dict[Path, pa.Schema] = {}

    def append(columns: Columns) -> None:
        batch = pa.table({name: _array(values) for name, values in columns.items()})
        part = path.with_name(f"{path.name}.{len(waiting)}")
        with pa.ipc.new_file(str(part), batch.schema) as writer:
            writer.write(batch)
        waiting[part] = batch.schema

    yield append
    schema = pa.schema(map(_common_field, zip(*waiting.values(), strict=True)))
    try:
        with parquet.ParquetWriter(path, schema) as writer:
            for part in waiting:
                with pa.OSFile(str(part)) as stream:
                    batch = pa.ipc.open_file(stream).read_all()
                writer.write(
                    pa.table([_cast(batch[f.name], f.type) for f in schema], schema=schema)
                )
                part.unlink()
    except pa.ArrowException as error:
        raise BoltError(
            f"Parquet cannot hold these rows: {first_line(error)} Try .jsonl."
        ) from None


def _array(values: list[Any]) -> pa.Array:
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError, UnicodeError):
        return _as_strings(values)


def _common_field(fields: tuple[pa.Field, ...]) -> pa.Field:
    schemas = [pa.schema([field]) for field in fields]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").field(0)
    except pa.ArrowException:
        return pa.field(fields[0].name, pa.string())


def _cast(column: pa.ChunkedArray, wanted: pa.DataType) -> Any:
    if column.type == wanted:
        return column
    values = column.to_pylist()
    return _as_strings(values) if wanted == pa.string() else pa.array(values, wanted)


def _as_strings(values: list[Any]) -> pa.Array:
    return pa.array([None if is_missing(v) else encodable(as_text(v)) for v in values], pa.string())
