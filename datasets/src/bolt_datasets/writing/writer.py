"""Writes a table a batch at a time, all or nothing."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from os import PathLike, fspath
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from bolt_core.atomic import atomic_path
from bolt_core.errors import BoltError
from bolt_core.outputs import Inputs, check_file
from bolt_core.registry import require_extra
from bolt_datasets.columns import Columns
from bolt_datasets.writing.text_files import DelimitedRows, standard_output

#: Takes the next rows. Each format is a context manager that yields one.
Append = Callable[[Columns], None]

_FORMATS = {
    ".csv": "text_files:delimited_file",
    ".tsv": "text_files:delimited_file",
    ".jsonl": "text_files:json_lines_file",
    ".parquet": "parquet:parquet_file",
    ".xlsx": "workbook:workbook_file",
}


class TableWriter:
    def __init__(self, append: Append) -> None:
        self._append = append
        self._names: list[str] | None = None

    def write(self, columns: Mapping[str, Sequence[Any]]) -> None:
        """Add rows. Every call must give the same columns."""
        self._names = self._names or list(columns)
        if set(columns) != set(self._names) or len(set(map(len, columns.values()))) > 1:
            raise ValueError(f"Expected the columns {self._names}, all of one length.")
        self._append({name: _plain(columns[name]) for name in self._names})


@contextmanager
def table_writer(
    path: str | PathLike[str], *, inputs: Inputs = (), quiet: bool = False
) -> Iterator[TableWriter]:
    """Write the format that `path`'s suffix names; "-" is CSV on standard output.

    The file appears only if the block ends well. It may not be one of `inputs`, where None
    stands for whatever standard input reads. Unless `quiet`, a note counts the cells of a CSV or
    TSV file that were kept from running as formulas.
    """
    if fspath(path) == "-":
        rows = standard_output()
        yield TableWriter(rows)
        rows.note_guarded_cells("The output")
        return
    target = check_file(path, inputs)
    suffix = target.suffix.lower()
    if suffix not in _FORMATS:
        raise BoltError(f"Cannot write {target}: end its name in one of {', '.join(_FORMATS)}.")
    if suffix == ".parquet":
        require_extra("parquet", "Parquet", "pyarrow")
    open_format: Callable[[Path, str], AbstractContextManager[Append]]
    open_format = resolve_name(f"{__package__}.{_FORMATS[suffix]}")
    with atomic_path(target) as draft, open_format(draft, suffix) as append:
        yield TableWriter(append)
    if isinstance(append, DelimitedRows) and not quiet:
        append.note_guarded_cells(target.name)


def _plain(values: Any) -> list[Any]:
    """Python's own types in place of NumPy's."""
    if not any(hasattr(kind, "tolist") for kind in set(map(type, values))):
        return list(values)
    return [value.tolist() if hasattr(value, "tolist") else value for value in values]
