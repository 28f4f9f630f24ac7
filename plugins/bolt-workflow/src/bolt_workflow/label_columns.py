"""The columns of the file that `bolt label` writes, which other commands read too."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

#: Why a row is in the file.
Reason = Literal["given", "random", "unfamiliar", "rare", "doubtful"]

#: The column that holds each field of an answer.
ANSWER_COLUMNS = {
    "label": "label",
    "suggestion": "suggestion",
    "reason": "chosen_as",
    "status": "status",
}
_HARD: tuple[Reason, ...] = ("unfamiliar", "rare", "doubtful")


def own_spelling(column: str) -> str:
    """`Chosen as` is still the column `chosen_as`. The user's own columns keep their names."""
    name = "_".join(column.casefold().split())
    return name if name in ("title", "text", *ANSWER_COLUMNS.values()) else column


def has_hard_rows(columns: Mapping[str, Iterable[Any]]) -> bool:
    """Whether a table has rows that `bolt label` chose for being hard."""
    own = {own_spelling(name): cells for name, cells in columns.items()}
    return any(cell in _HARD for cell in own.get(ANSWER_COLUMNS["reason"], ()))
