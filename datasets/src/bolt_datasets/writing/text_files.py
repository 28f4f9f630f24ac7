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
from pathlib import Path
from types import SimpleNamespace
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
        self._lines: list[str] = []
        target = SimpleNamespace(write=self._lines.append)
        # Only with CRLF as its line end does the csv module quote a cell that holds a bare CR.
        self._writer = csv.writer(target, delimiter=delimiter, lineterminator="\r\n")
        self._quoting_writer = csv.writer(target, self._writer.dialect, quoting=csv.QUOTE_ALL)

    def __call__(self, columns: Columns) -> None:
        if not self._has_header:
            self._add_rows([[name] for name in columns])
            self._has_header = True
        self._add_rows(columns.values())
        text = "".join([f"{line[:-2]}\n" for line in self._lines])
        self._lines.clear()
        self.is_ascii &= text.isascii()
        self._stream.write(printable(text) if self._is_terminal else text)
        self._stream.flush()

    def note_guarded_cells(self, name: object) -> None:
        if self._guarded:
            logger.info(
                "%s: %s an apostrophe in front, so that a spreadsheet runs no formula. BOLT "
                "removes it when it reads the file; .xlsx, .jsonl and .parquet files need none.",
                name,
                "1 cell has" if self._guarded == 1 else f"{self._guarded:,} cells have",
            )

    def _add_rows(self, columns: Iterable[list[Any]]) -> None:
        rows = zip(*map(self._cells, columns), strict=True)
        if self._writer.dialect.delimiter != "\t":
            self._writer.writerows(rows)
            return
        for row in rows:
            # Quoted alone, a cell with tabs and line breaks could pass for rows with stray quotes.
            (self._quoting_writer if "\t" in "".join(row) else self._writer).writerow(row)

    def _cells(self, column: list[Any]) -> list[str]:
        texts = list(map(as_text, column))
        guarded = {text: cell for text in set(texts) if (cell := guard_formula(text)) != text}
        if not guarded:
            return texts
        self._guarded += sum(map(guarded.__contains__, texts))
        return list(map(guarded.get, texts, texts))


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
