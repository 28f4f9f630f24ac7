"""Writes a table a batch at a time, all or nothing.

The suffix of an output chooses its format: `.csv`, `.tsv`, `.jsonl`, `.parquet` or `.xlsx`. The
name `-` means CSV on standard output. An output keeps the input's rows, order and columns. An input
column that is named like one of BOLT's gets a prefix, so that `score` becomes `input_score`.

CSV and TSV files are in UTF-8. One with any text outside ASCII starts with a byte-order mark, which
Excel needs, so open it as `utf-8-sig` in Python. An `.xlsx` file has Excel's limits of 1,048,576
rows and 32,767 characters in a cell.
"""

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
    """An open output table, which `table_writer` makes.

    Args:
        append: The function that writes rows in the file's format.

    Example:
        >>> from bolt_datasets import TableWriter
        >>> TableWriter(print).write({"text": ["Hello"]})
        {'text': ['Hello']}
    """

    def __init__(self, append: Append) -> None:
        self._append = append
        self._names: list[str] | None = None

    def write(self, columns: Mapping[str, Sequence[Any]]) -> None:
        """Add the rows in `columns`, a list of values for each name. Names must stay the same."""
        self._names = self._names or list(columns)
        if set(columns) != set(self._names) or len(set(map(len, columns.values()))) > 1:
            raise ValueError(f"Expected the columns {self._names}, all of one length.")
        self._append({name: _plain(columns[name]) for name in self._names})


@contextmanager
def table_writer(
    path: str | PathLike[str], *, inputs: Inputs = (), quiet: bool = False
) -> Iterator[TableWriter]:
    """Write a table, a batch of rows at a time. The file appears only if the block ends well.

    Args:
        path: The file, whose suffix chooses the format, or "-" for CSV on standard output.
        inputs: Paths that the output must not replace. None stands for standard input's file.
        quiet: Whether to leave out the note that counts the cells which were kept from running as
            spreadsheet formulas.

    Yields:
        A `TableWriter`.

    Example:
        >>> from bolt_datasets import add_columns, open_table, table_writer
        >>> table = open_table("inbox.csv")
        >>> with table_writer("lengths.jsonl", inputs=[table.path]) as writer:
        ...     for batch in table.batches():
        ...         writer.write(add_columns(batch.columns, {"length": [*map(len, batch.texts)]}))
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
