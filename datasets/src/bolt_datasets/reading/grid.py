"""What every format is read into, and finding the header among a sheet's first rows."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from bolt_datasets.columns import Role, distinct_names

#: How far down a header is looked for.
HEAD_ROWS = 30

#: A row's number as the user counts it, and its values.
Row = tuple[int, Sequence[Any]]
#: A row's number, and the values that it has, by column.
SparseRow = tuple[int, dict[int, Any]]

_Head = Sequence[Sequence[str]]

logger = logging.getLogger("bolt")


@dataclass(frozen=True)
class Grid:
    """Column names and rows. Each call of `rows` starts again from the top.

    Every row is as long as `names`. `has_header_row` is false where the names cannot be a row
    of values mistaken for a header.
    """

    names: Sequence[str]
    rows: Callable[[], Iterator[Row]]
    has_header_row: bool = False


def joined(grids: Sequence[Grid]) -> Grid:
    """The rows of several grids, numbered from 1, under all of their columns."""
    own_names = [distinct_names(grid.names) for grid in grids]
    names = list(dict.fromkeys(name for own in own_names for name in own))

    def values() -> Iterator[Sequence[Any]]:
        for grid, own in zip(grids, own_names, strict=True):
            for _, cells in grid.rows():
                yield list(map(dict(zip(own, cells, strict=True)).get, names))

    return Grid(names, lambda: enumerate(values(), 1))


def find_header(head: _Head, text: Role) -> int:
    """The position of the header: the first filled row, unless that is clearly a title."""
    first = next((position for position, row in enumerate(head) if _filled(row)), 0)
    last = len(head)
    if head and text.matches(head[first]):
        if len(_filled(head[first])) > 1 or text.is_sure_of(head[first]):
            return first
        # A title may itself be a word such as "Messages".
        last = min(last, first + 3)
    return next((row for row in range(first + 1, last) if _follows_title(head, row, text)), first)


def _follows_title(head: _Head, position: int, text: Role) -> bool:
    """Whether this row is a header below a title, and not values with a word like "question"."""
    row, filled = head[position], _filled(head[position])
    if not (names := text.matches(row)):
        return False
    above = list(filter(None, map(_filled, head[:position])))
    below = [other for other in head[position + 1 :] if _filled(other) and other != row]
    is_after_gap = not _filled(head[position - 1])
    if len(filled) == 1:
        return is_after_gap and (text.is_sure_of(row) or len(above) == 1)
    column = row.index(names[0])
    is_repeated = any(names[0] in other[column : column + 1] for other in below)
    if is_repeated or 2 * sum(len(other) > 1 for other in below) < len(below):
        return False
    if text.named is not None or Role("label").matches(row):
        return True
    # A header with a nameless column can show one of these signs of a title, but not two.
    is_sparse = all(2 * len(title) <= len(filled) for title in above)
    is_narrow = all(title[-1] < filled[-1] for title in above)
    return is_after_gap + is_sparse + is_narrow >= 2


def _filled(row: Sequence[str]) -> list[int]:
    return [column for column, cell in enumerate(row) if cell.strip()]


def note_skipped_title(name: str, head: _Head, header: int) -> None:
    if any(map(_filled, head[:header])):
        logger.info("%s: the header is row %d; what is above it is skipped.", name, header + 1)
