"""Limits on what is read. They stop a wrong or damaged file, not a large one.

- A text, or a line of a file, may have 10,000,000 characters.
- A file that is read in batches may have 50 GB. That holds for CSV, TSV, JSON Lines, Parquet,
  fastText, plain text and standard input.
- A file that must be read whole may have 2 GB when unpacked, with a repeated text counted each
  time. That holds for training data, JSON and YAML documents, and workbooks.
"""

import csv
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from bolt_core.errors import BoltError

MAX_TEXT_CHARACTERS = 10_000_000
MAX_STREAMED_BYTES = 50 * 10**9
#: For a file that must be in memory all at once. It counts at its unpacked size.
MAX_LOADED_BYTES = 2 * 10**9

_Row = TypeVar("_Row")


def allow_long_cells() -> None:
    """Lift the csv module's limit of 131,072 characters, which is one for the whole process."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_CHARACTERS))


def check_streamed_size(name: str, size: int) -> None:
    if size > MAX_STREAMED_BYTES:
        raise BoltError(f"{name} is over the limit of {MAX_STREAMED_BYTES / 1e9:g} GB. Split it.")


def check_loaded_size(name: str, size: int) -> None:
    if size > MAX_LOADED_BYTES:
        raise BoltError(
            f"{name} must be read whole, and is over the limit of {MAX_LOADED_BYTES / 1e9:g} GB "
            "for that when unpacked. Split it, or take a sample."
        )


def within_loaded_size(
    name: str, rows: Iterable[_Row], cells: Callable[[_Row], Iterable[object]]
) -> Iterator[_Row]:
    """`rows`, until their texts pass the limit. A small file can repeat a long text many times."""
    size = 0
    for row in rows:
        size += sum(len(cell) for cell in cells(row) if isinstance(cell, str))
        check_loaded_size(name, size)
        yield row


def too_long(place: str) -> BoltError:
    return BoltError(
        f"{place} is over the limit of {MAX_TEXT_CHARACTERS:,} characters. Shorten or remove it."
    )
