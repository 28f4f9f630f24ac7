"""Fills in the page."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from plotly.offline import get_plotlyjs

from bolt_report.board import Board
from bolt_report.html.charts import charts
from bolt_report.table import Figure, Table


def page(boards: Sequence[tuple[Board, Sequence[Table]]]) -> str:
    scripts = [get_plotlyjs(), _read("report.js")]
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.tests["figure"] = lambda cell: isinstance(cell, Figure)
    # The reader picks among a chart's views in the order given.
    environment.policies["json.dumps_kwargs"] = {"sort_keys": False}
    return environment.from_string(_read("report.html")).render(
        boards=[_section(board, tables) for board, tables in boards],
        style=_read("report.css"),
        scripts=scripts,
        hashes=[b64encode(sha256(script.encode()).digest()).decode() for script in scripts],
    )


def _section(board: Board, tables: Sequence[Table]) -> tuple[object, ...]:
    leaderboards = bool(board.ranked) + bool(board.unranked)
    return board.title, tables[:leaderboards], list(charts(board)), tables[leaderboards:]


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
