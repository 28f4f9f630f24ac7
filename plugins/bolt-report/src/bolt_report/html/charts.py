"""A board's charts, as Plotly figures."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from bolt_report.board import SECONDS, Board
from bolt_report.entries import Entry

# Okabe and Ito's palette, which readers with any colour vision can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "pentagon", "star")
_PAPER_COLOUR = "#8a8f98"
_CURVES_AT_FIRST = {"measured": 6, "published": 3}

Trace = dict[str, Any]


@dataclass(frozen=True)
class Chart:
    """`views` are alternative sets of traces, of which the reader picks one."""

    title: str
    views: dict[str, list[Trace]]
    layout: dict[str, Any]


def charts(board: Board) -> Iterator[Chart]:
    for ratio in ("kcr", "lar"):
        yield from _curves(board, ratio)
    yield from _scatter(board, *board.kind.pair)
    yield from _scatter(board, SECONDS, board.shown[0])
    yield from _training(board)


def _curves(board: Board, ratio: str) -> Iterator[Chart]:
    of_setting = np.array([getattr(setting, ratio) for setting in board.settings])
    steps = np.unique(of_setting).tolist()
    if len(steps) < 2:
        return
    order, views = [*board.ranked, *board.unranked], {}
    for metric in board.shown:
        traces, drawn = [], dict.fromkeys(_CURVES_AT_FIRST, 0)
        for entry in order:
            covered = board.covered(entry, metric)
            if not (whole := [step for step in steps if covered[of_setting == step].all()]):
                continue
            means, margins = zip(
                *(board.estimate(entry, metric, of_setting == step) for step in whole), strict=True
            )
            source = "published" if entry.paper else "measured"
            drawn[source] += 1
            trace = _trace(board, entry, whole, means) | {"mode": "lines+markers"}
            trace["visible"] = drawn[source] <= _CURVES_AT_FIRST[source] or "legendonly"
            if not np.isnan(margins).any():
                trace["error_y"] = {"array": np.round(margins, 2).tolist(), "thickness": 1}
            traces.append(trace)
        views[metric] = traces
    layout = {"xaxis": {"title": {"text": ratio.upper()}, "tickvals": steps}}
    if any(views.values()):
        yield Chart(f"Scores over {ratio.upper()}", views, layout)


def _scatter(board: Board, across: str, up: str) -> Iterator[Chart]:
    if across == up or not {across, up} <= set(board.metrics):
        return
    traces = [
        _trace(board, entry, *([board.estimate(entry, name).mean] for name in (across, up)))
        for entry in [*board.ranked, *board.unranked]
        if all(board.covered(entry, name).all() for name in (across, up))
    ]
    scale = (
        {"type": "log", "dtick": "D2", "minorloglabels": "complete"} if across == SECONDS else {}
    )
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
            place = "{}, KCR {:g}, LAR {:g}, fold {}".format(*setting, trial.fold)
            for stage, facts in stages.items() if isinstance(stages, dict) else ():
                if isinstance(facts, dict) and facts.get("losses"):
                    views[f"{entry.label}, {stage}: {place}"] = [
                        _epochs("loss", facts["losses"], _COLOURS[0], "y"),
                        _epochs("dev score", facts.get("dev-scores", []), _COLOURS[1], "y2"),
                    ]
    right = {"overlaying": "y", "side": "right", "showgrid": False, "tickmode": "auto"}
    layout = {
        "xaxis": {"title": {"text": "epoch"}, "nticks": 5},
        "yaxis": {"title": {"text": "loss"}},
        "yaxis2": {"title": {"text": "dev score"}, **right},
        "legend": {"orientation": "h", "y": 1.12},
    }
    if views:
        yield Chart("Training curves", views, layout)


def _epochs(name: str, values: list[float], colour: str, axis: str) -> Trace:
    style = {"mode": "lines+markers", "line": {"color": colour}, "marker": {"size": 4}}
    return {"name": name, "x": list(range(1, len(values) + 1)), "y": values, "yaxis": axis, **style}


def _trace(board: Board, entry: Entry, x: Any, y: Any) -> Trace:
    peers = board.published if entry.paper else board.ours
    number = [each for each in (*board.ranked, *board.unranked) if each in peers].index(entry)
    colour = _PAPER_COLOUR if entry.paper else _COLOURS[number % len(_COLOURS)]
    symbol = _SYMBOLS[number % len(_SYMBOLS)]
    if entry.paper:
        symbol += "-open-dot" if number // len(_SYMBOLS) % 2 else "-open"
    return {
        "name": _text(entry.label),
        "x": np.round(x, 3).tolist(),
        "y": np.round(y, 2).tolist(),
        "mode": "markers",
        "marker": {"color": colour, "size": 10, "symbol": symbol},
        "line": {"color": colour, "dash": "dot" if entry.paper else "solid"},
    }


def _text(name: str) -> str:
    """Plotly reads some HTML in labels, links included."""
    return escape(name, quote=False)
