"""A board's charts, as Plotly figures."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from textwrap import wrap
from typing import Any

import numpy as np

from bolt_core.arrays import Flags
from bolt_report.board import TIMES, Board
from bolt_report.entries import Entry, place
from bolt_report.table import PARTIAL

# Okabe and Ito's palette, which readers with any colour vision can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "pentagon", "star")
_PAPER_COLOUR = "#8a8f98"
_PUBLISHED_CURVES_AT_FIRST = 3
_LEGEND_LINE_LETTERS = 42

Trace = dict[str, Any]


@dataclass(frozen=True)
class Chart:
    """`views` are alternative sets of traces, of which the reader picks one."""

    title: str
    views: dict[str, list[Trace]]
    layout: dict[str, Any]

    @property
    def has_partial_means(self) -> bool:
        return any(PARTIAL in trace["name"] for view in self.views.values() for trace in view)


def charts(board: Board) -> Iterator[Chart]:
    for ratio in ("kcr", "lar"):
        yield from _curves(board, ratio)
    yield from _scatter(board, *board.kind.pair)
    for time in board.times:
        yield from _scatter(board, time, board.shown[0])
    yield from _training(board)


def _curves(board: Board, ratio: str) -> Iterator[Chart]:
    of_setting = np.array([getattr(setting, ratio) for setting in board.settings])
    steps = np.unique(of_setting).tolist()
    if len(steps) < 2:
        return
    views = {}
    for metric in board.shown:
        traces: list[Trace] = []
        papers = 0
        for entry in _in_legend_order(board):
            curve = _curve(board, entry, metric, {step: of_setting == step for step in steps})
            papers += bool(entry.paper and curve)
            is_shown = not entry.paper or papers <= _PUBLISHED_CURVES_AT_FIRST
            traces += [trace | {"visible": is_shown or "legendonly"} for trace in curve]
        if traces:
            views[metric] = traces
    layout = {"xaxis": {"title": {"text": ratio.upper()}, "tickvals": steps}}
    if views:
        yield Chart(f"Scores over {ratio.upper()}", views, layout)


def _curve(board: Board, entry: Entry, metric: str, steps: dict[float, Flags]) -> list[Trace]:
    """A line that breaks at each step that lacks a cell, and lone points for our partial means."""
    covered = board.covered(entry, metric)
    is_whole = np.array([covered[where].all() for where in steps.values()])
    means, margins = np.array([board.estimate(entry, metric, at) for at in steps.values()]).T
    traces = []
    if is_whole.any():
        line = _trace(board, entry, list(steps), np.where(is_whole, means, np.nan))
        line["mode"] = "lines+markers"
        if not np.isnan(margins[is_whole]).any():
            line["error_y"] = {"array": _rounded(margins), "thickness": 1}
        traces.append(line)
    partial = np.where(is_whole, np.nan, means)
    if not entry.paper and not np.isnan(partial).all():
        traces.append(_trace(board, entry, list(steps), partial, is_partial=True))
    return traces


def _scatter(board: Board, across: str, up: str) -> Iterator[Chart]:
    if across == up or not {across, up} <= set(board.metrics):
        return
    traces = []
    for entry in _in_legend_order(board):
        x, y = (board.estimate(entry, name).mean for name in (across, up))
        is_whole = all(board.covered(entry, name).all() for name in (across, up))
        if is_whole or not (entry.paper or np.isnan([x, y]).any()):
            traces.append(_trace(board, entry, [x], [y], is_partial=not is_whole))
    scale = {"type": "log", "minorloglabels": "complete"} if across in TIMES else {}
    layout = {
        "xaxis": {"title": {"text": _text(across)}, **scale},
        "yaxis": {"title": {"text": _text(up)}},
    }
    if traces:
        yield Chart(f"{up} against {across}", {"": traces}, layout)


def _training(board: Board) -> Iterator[Chart]:
    """The first run of each entry on each dataset."""
    views: dict[str, list[Trace]] = {}
    for entry in board.ours:
        seen = set()
        for (setting, trial), record in sorted(entry.runs.items()):
            if setting.dataset in seen or not (stages := record.get("details", {}).get("training")):
                continue
            seen.add(setting.dataset)
            for stage, facts in stages.items() if isinstance(stages, dict) else ():
                if isinstance(facts, dict) and facts.get("losses"):
                    curves = [
                        _epochs("loss", facts["losses"], _COLOURS[0], "y"),
                        _epochs("dev score", facts.get("dev-scores", []), _COLOURS[1], "y2"),
                    ]
                    views[f"{entry.label}, {stage}: {place(setting, [trial.fold])}"] = [
                        t for t in curves if t["y"]
                    ]
    right = {"overlaying": "y", "side": "right", "showgrid": False, "tickmode": "auto"}
    layout = {
        "xaxis": {"title": {"text": "epoch"}, "nticks": 5},
        "yaxis": {"title": {"text": "loss"}},
        "yaxis2": {"title": {"text": "dev score"}, **right},
    }
    if views:
        yield Chart("Training curves", views, layout)


def _epochs(name: str, values: list[float], colour: str, axis: str) -> Trace:
    style = {"mode": "lines+markers", "line": {"color": colour}, "marker": {"size": 4}}
    return {"name": name, "x": list(range(1, len(values) + 1)), "y": values, "yaxis": axis, **style}


def _trace(board: Board, entry: Entry, x: Any, y: Any, is_partial: bool = False) -> Trace:
    peers = board.published if entry.paper else board.ours
    number = [each for each in (*board.ranked, *board.unranked) if each in peers].index(entry)
    colour = _PAPER_COLOUR if entry.paper else _COLOURS[number % len(_COLOURS)]
    symbol = _SYMBOLS[number % len(_SYMBOLS)]
    if entry.paper:
        symbol += "-open-dot" if number // len(_SYMBOLS) % 2 else "-open"
    if is_partial:
        symbol += "-open"
    lines = wrap(entry.label, _LEGEND_LINE_LETTERS, break_long_words=False, break_on_hyphens=False)
    return {
        "name": " <br>".join(map(_text, lines)) + f" {PARTIAL}" * is_partial,
        "x": np.round(x, 3).tolist(),
        "y": _rounded(y),
        "mode": "markers",
        "marker": {"color": colour, "size": 10, "symbol": symbol},
        "line": {"color": colour, "dash": "dot" if entry.paper else "solid"},
    }


def _in_legend_order(board: Board) -> list[Entry]:
    return sorted([*board.ranked, *board.unranked], key=lambda entry: bool(entry.paper))


def _rounded(values: Any) -> list[float | None]:
    return [None if np.isnan(value) else round(float(value), 2) for value in values]


def _text(name: str) -> str:
    """Plotly reads some HTML in labels, links included."""
    return escape(name, quote=False)
