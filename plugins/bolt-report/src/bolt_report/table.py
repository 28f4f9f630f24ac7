"""A table, before it is given a format."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isnan

PARTIAL = "†"


@dataclass(frozen=True)
class Figure:
    """A number in a table. A partial one is a mean over fewer cells than its neighbours'."""

    value: float
    margin: float = float("nan")
    is_partial: bool = False
    is_best: bool = False
    format: str = ".1f"

    def __str__(self) -> str:
        if isnan(self.value):
            return "-"
        margin = "" if isnan(self.margin) else f" ± {self.margin:.1f}"
        return f"{self.value:{self.format}}{margin}{PARTIAL * self.is_partial}"


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Figure]]
    notes: Sequence[str] = field(default_factory=list)

    @property
    def is_numeric(self) -> list[bool]:
        return [
            any(isinstance(cell, Figure) for cell in column)
            for column in zip(*self.rows, strict=True)
        ]
