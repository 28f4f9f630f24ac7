"""Tables as Markdown, and scores as CSV. Names and errors stay plain text in each."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from math import isnan
from typing import Any

import numpy as np

from bolt_core.console import printable
from bolt_core.formulas import guard_formula
from bolt_report.board import Board
from bolt_report.statistics import margins
from bolt_report.table import Figure, Table

_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$]")
CSV_COLUMNS = (
    *("task", "split", "sampling", "method", "encoder", "access", "source"),
    *("dataset", "kcr", "lar", "metric", "mean", "margin", "runs", "lacking"),
)


def markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", one_line(text))

    rule = ["--:" if is_numeric else "---" for is_numeric in table.is_numeric]
    header, *body = cells(table, escape, "**{}**")
    lines = [f"| {' | '.join(row)} |" for row in (header, rule, *body)]
    notes = "\n".join(f"- {escape(note)}" for note in table.notes)
    return "\n\n".join(filter(None, [f"### {escape(table.title)}", "\n".join(lines), notes]))


def score_rows(board: Board) -> Iterator[dict[str, Any]]:
    """A row for each entry, setting and metric. `lacking` counts the runs left out of a mean."""
    for entry in board.entries:
        source = entry.paper or "measured"
        about = [board.task, board.split, board.sampling, entry.name.removesuffix(f" ({source})")]
        about += [entry.encoder, " ".join(entry.access), source]
        for metric in board.metrics:
            scores = board.scores(entry, metric)
            runs = np.where(entry.paper == "", (~np.isnan(scores)).sum(axis=1), np.nan)
            lacking = runs if entry.paper else board.runs_asked(entry) - runs
            columns = [board.means(entry, metric), margins(board.repeats(scores)), runs, lacking]
            numbers = np.column_stack(columns).round(4).tolist()
            for setting, row in zip(board.settings, numbers, strict=True):
                if not (entry.paper and isnan(row[0])):
                    plain = [None if isnan(v) else int(v) if v.is_integer() else v for v in row]
                    yield dict(zip(CSV_COLUMNS, (*about, *setting, metric, *plain), strict=True))


def as_csv(rows: Iterable[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(CSV_COLUMNS)
    writer.writerows(
        [guard_formula(printable(v)) if isinstance(v, str) else v for v in row.values()]
        for row in rows
    )
    return text.getvalue()


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def cells(table: Table, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    def show(cell: str | Figure) -> str:
        text = escape(str(cell))
        return bold.format(text) if isinstance(cell, Figure) and cell.is_best else text

    return [list(map(show, row)) for row in (table.header, *table.rows)]
