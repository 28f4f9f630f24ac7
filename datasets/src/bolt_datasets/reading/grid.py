"""What every format is read into, and finding the header among a sheet's first rows."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from bolt_datasets.columns import Role

#: How far down a header is looked for.
HEAD_ROWS = 30

#: A row's number as the user counts it, and its values.
Row = tuple[int, Sequence[Any]]

logger = logging.getLogger("bolt")


@dataclass(frozen=True)
class Grid:
    """Each call of `rows` starts again from the top. Every row is as long as `names`.

    `has_header_row` is false where the names cannot be a row of values mistaken for a header.
    """

    names: Sequence[str]
    rows: Callable[[], Iterator[Row]]
    has_header_row: bool = False


def find_header(head: Sequence[Sequence[str]], text: Role) -> int:
    """The position of the row that names the text column, else of the first filled row.

    A row of values may hold a word such as "message" too. So a later row counts only if it
    is wider than all above it, as under a title, or follows an empty row.
    """
    widths = [sum(bool(cell.strip()) for cell in row) for row in head]
    first = next((position for position, width in enumerate(widths) if width), 0)
    candidates = [
        position
        for position, row in enumerate(head)
        if text.matches(row)
        and (
            position == first
            or widths[position] > max(widths[:position], default=0)
            or not widths[position - 1]
            or (text.named is not None and widths[position] > 1)
        )
    ]
    # A title may itself be a word such as "Messages".
    wide = [row for row in candidates if widths[row] > 1 and row <= candidates[0] + 2]
    return (wide or candidates or [first])[0]


def note_skipped_title(name: str, head: Sequence[Sequence[str]], header: int) -> None:
    if any(cell.strip() for row in head[:header] for cell in row):
        logger.info("%s: the header is row %d; what is above it is skipped.", name, header + 1)
