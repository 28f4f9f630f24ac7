"""Lays tables out as Markdown, and keeps the list of the blocks that pages can hold."""

from collections.abc import Callable, Iterable, Sequence
from math import nan

from bolt_report.table import Figure, Table
from bolt_report.text_formats import cells
from result_tables.records import Record

#: A bare number is a score, and has one decimal. None is a figure that was not measured.
Cell = str | float | Figure | None

BLOCKS: dict[str, Callable[[], str]] = {}

REAL_SETS = {
    "airline_tweets": "Airline",
    "app_reviews": "Apps",
    "bahn_feedback_de": "Bahn",
    "cfpb_complaints": "CFPB",
    "jira_bugs": "Jira",
    "konstanz_reports_de": "Konstanz",
    "sara_chatbot": "Sara",
}


def block(function: Callable[[], str]) -> Callable[[], str]:
    """Let a page hold what the function returns, under a marker with its name."""
    BLOCKS[function.__name__] = function
    return function


def table(header: Sequence[str], rows: Iterable[Sequence[Cell]], *notes: str) -> str:
    def laid_out(cell: Cell) -> str | Figure:
        return cell if isinstance(cell, str | Figure) else Figure(nan if cell is None else cell)

    whole = Table("", header, [list(map(laid_out, row)) for row in rows])
    top, *body = cells(whole, str, "**{}**")
    rule = ["--:" if is_numeric else "---" for is_numeric in whole.is_numeric]
    lines = "".join(f"| {' | '.join(row)} |\n" for row in (top, rule, *body))
    return lines + (f"\n{' '.join(notes)}\n" if notes else "")


def count(value: float) -> Figure:
    return Figure(value, format=",.0f")


def hundredths(value: float) -> Figure:
    return Figure(value, format=".2f")


def dataset_name(name: str) -> str:
    return "Mean" if name == "mean" else REAL_SETS.get(name, f"`{name}`")


def source(*names: str) -> str:
    return f"From {', '.join(f'`results/{name}.jsonl`' for name in names)}."


def machine(record: Record) -> str:
    hardware = record["hardware"]
    threads = hardware["threads"]
    return str(hardware["gpu"] or f"{hardware['cpu']}, {threads} thread{'s' * (threads > 1)}")


def machines(records: Iterable[Record]) -> str:
    return f"Hardware: {'; '.join(sorted(set(map(machine, records))))}."
