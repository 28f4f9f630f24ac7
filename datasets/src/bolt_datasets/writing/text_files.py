"""CSV, TSV and JSON Lines."""

import codecs
import csv
import io
import json
import logging
import math
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from operator import ne
from pathlib import Path
from typing import Any, TextIO

from bolt_core.console import printable
from bolt_core.formulas import guard_formula
from bolt_datasets.cells import as_text
from bolt_datasets.columns import Columns

logger = logging.getLogger("bolt")


class DelimitedRows:
    """Writes batches as CSV or TSV, with an apostrophe before what could run as a formula."""

    def __init__(self, stream: TextIO, delimiter: str) -> None:
        self.is_ascii = True
        self._stream = stream
        self._is_terminal = stream.isatty()
        self._has_header = False
        self._guarded = 0
        # Only with CRLF as its line end does the csv module quote a cell that holds a bare CR.
        self._writer = csv.writer(self, delimiter=delimiter, lineterminator="\r\n")
        self._quoting_writer = csv.writer(self, self._writer.dialect, quoting=csv.QUOTE_ALL)

    def __call__(self, columns: Columns) -> None:
        if not self._has_header:
            self._write_rows([columns])
            self._has_header = True
        self._write_rows(zip(*columns.values(), strict=True))
        self._stream.flush()

    def write(self, row: str) -> None:
        self.is_ascii &= row.isascii()
        line = row.removesuffix("\r\n") + "\n"
        self._stream.write(printable(line) if self._is_terminal else line)

    def note_guarded_cells(self, name: object) -> None:
        if self._guarded:
            logger.info(
                "%s: %s an apostrophe in front, so that a spreadsheet runs no formula. BOLT "
                "removes it when it reads the file; .xlsx, .jsonl and .parquet files need none.",
                name,
                "1 cell has" if self._guarded == 1 else f"{self._guarded:,} cells have",
            )

    def _write_rows(self, rows: Iterable[Iterable[Any]]) -> None:
        is_tsv = self._writer.dialect.delimiter == "\t"
        for row in rows:
            texts = list(map(as_text, row))
            cells = list(map(guard_formula, texts))
            self._guarded += sum(map(ne, cells, texts))
            # Quoted alone, a cell with tabs and line breaks could pass for rows with stray quotes.
            has_tab = is_tsv and "\t" in "".join(cells)
            (self._quoting_writer if has_tab else self._writer).writerow(cells)


def standard_output() -> DelimitedRows:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
    return DelimitedRows(sys.stdout, ",")


@contextmanager
def delimited_file(path: Path, suffix: str) -> Iterator[Callable[[Columns], None]]:
    body = path.with_name(f"{path.name}.body")
    with body.open("w", encoding="utf-8", errors="replace", newline="") as stream:
        rows = DelimitedRows(stream, "\t" if suffix == ".tsv" else ",")
        yield rows
    if rows.is_ascii:
        body.rename(path)
        return
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    with body.open("rb") as unmarked, path.open("wb") as marked:
        marked.write(codecs.BOM_UTF8)
        shutil.copyfileobj(unmarked, marked)


@contextmanager
def json_lines_file(path: Path, suffix: str) -> Iterator[Callable[[Columns], None]]:
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode

    def append(columns: Columns) -> None:
        for row in zip(*columns.values(), strict=True):
            stream.write(encode(dict(zip(columns, map(_finite, row), strict=True))) + "\n")

    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
        yield append


def _finite(value: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(value, list):
        return list(map(_finite, value))
    if isinstance(value, dict):
        return {key: _finite(inner) for key, inner in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value
