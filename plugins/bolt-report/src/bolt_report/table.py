"""A table, before it is given a format."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from math import isnan

PARTIAL, SIGNIFICANT, MARGIN = "†", "*", "±"


@dataclass(frozen=True)
class Figure:
    """A number in a table. A partial one is a mean over fewer cells than its neighbours'."""

    value: float
    margin: float = float("nan")
    is_partial: bool = False
    is_best: bool = False
    is_significant: bool = False
    lower_is_better: bool = False
    format: str = ".1f"

    def __str__(self) -> str:
        if isnan(self.value):
            return "-"
        margin = "" if isnan(self.margin) else f" {MARGIN} {self.margin:.1f}"
        marks = SIGNIFICANT * self.is_significant + PARTIAL * self.is_partial
        return f"{self.value:{self.format}}{margin}{marks}"

    @property
    def printed(self) -> float:
        """The value as a reader sees it. Figures that print alike share a rank."""
        return float(f"{self.value:{self.format}}")


@dataclass(frozen=True)
class Note:
    """A footnote. It may be about some `columns` only, or explain a `mark` in the figures."""

    text: str
    columns: Collection[str] = ()
    mark: str = ""

    def __str__(self) -> str:
        return self.text

    def applies_to(self, table: "Table") -> bool:
        figures = (cell for row in table.rows for cell in row if isinstance(cell, Figure))
        has_column = not self.columns or not set(self.columns).isdisjoint(table.header)
        return has_column and (not self.mark or any(self.mark in str(each) for each in figures))


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Figure]]
    possible_notes: Sequence[str | Note] = ()
    #: For each heading, the start that it shares with its neighbours, if any do.
    groups: Sequence[str] = ()

    def narrowed(self, columns: Collection[str]) -> "Table":
        """Only these columns and the rows' names. A table with none of them stays whole."""
        if not set(columns) & set(self.header):
            return self
        name = self.name_column
        kept = [at for at, heading in enumerate(self.header) if heading in columns or at == name]
        rows = [[row[at] for at in kept] for row in self.rows]
        groups = [self.groups[at] for at in kept if self.groups]
        return replace(self, header=[self.header[at] for at in kept], rows=rows, groups=groups)

    @property
    def notes(self) -> list[str]:
        """The footnotes that concern what the table shows."""
        return [str(n) for n in self.possible_notes if isinstance(n, str) or n.applies_to(self)]

    @property
    def name_column(self) -> int:
        return int(self.header[0] == "#")

    @property
    def lower_is_better(self) -> list[bool]:
        return [
            any(isinstance(cell, Figure) and cell.lower_is_better for cell in column)
            for column in zip(*self.rows, strict=True)
        ]

    @property
    def is_numeric(self) -> list[bool]:
        return [
            any(isinstance(cell, Figure) for cell in column)
            for column in zip(*self.rows, strict=True)
        ]
