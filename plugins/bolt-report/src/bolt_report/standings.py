"""Tables that list every entry of a board."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from bolt_core.arrays import Flags
from bolt_report.board import SECONDS, Board
from bolt_report.entries import Entry
from bolt_report.published import BOLT, caveats
from bolt_report.statistics import ranks
from bolt_report.table import PARTIAL, Figure, Table

PARTIAL_NOTE = f"{PARTIAL} A mean over only some of the cells, so not comparable with the rest."
_MOST_FAILURES_LISTED = 20


def leaderboard(board: Board) -> Iterator[Table]:
    metrics = [name for name in board.shown if name != SECONDS]
    header = ["method", "encoder", *metrics, SECONDS, "cells", "access"]

    def rows(entries: Sequence[Entry], mark_best: bool) -> list[list[str | Figure]]:
        columns = [_column(board, entries, name, mark_best=mark_best) for name in metrics]
        return [
            [e.name, e.encoder, *figures, _time(board, e), _cells(board, e), ", ".join(e.access)]
            for e, *figures in zip(entries, *columns, strict=True)
        ]

    notes = [_scope(board), *hardware_notes(board), *caveats(board.published, board.settings)]
    if any(board.covered(entry, SECONDS).all() for entry in board.published):
        notes.append("The paper's seconds are training times on RTX 5090 GPUs.")
    if board.ranked:
        metric = board.shown[0]
        means = board.sign(metric) * np.array([board.means(e, metric) for e in board.ranked])
        overall = means.mean(axis=1)
        table = [
            [
                Figure(1 + int((overall > mean).sum()), format="d"),
                *row[:2],
                Figure(rank),
                *row[2:],
            ]
            for mean, rank, row in zip(
                overall, ranks(means).mean(axis=1), rows(board.ranked, True), strict=True
            )
        ]
        yield Table(
            f"Leaderboard, by {metric}",
            ["#", *header[:2], "mean rank", *header[2:]],
            table,
            [*notes, *partial_note(table)],
        )
        notes = []
    if board.unranked:
        table = rows(board.unranked, False)
        if not board.has_papers_folds and any(entry.paper == BOLT for entry in board.published):
            notes.append("The paper's figures are ranked only beside runs of all five folds.")
        yield Table("Not ranked: other cells", header, table, [*notes, *partial_note(table)])


def by_dataset(board: Board) -> Iterator[Table]:
    yield from _breakdown(board, "by dataset", board.datasets)


def by_ratio(board: Board) -> Iterator[Table]:
    ratios = [(setting.kcr, setting.lar) for setting in board.settings]
    parts = {
        f"{kcr:g} / {lar:g}": np.array([each == (kcr, lar) for each in ratios])
        for kcr, lar in sorted(set(ratios))
    }
    yield from _breakdown(board, "by KCR / LAR", parts)


def gaps(board: Board) -> Iterator[Table]:
    """Every measured entry that lacks a cell, and each distinct failure."""
    lacking: list[list[str | Figure]] = []
    failures: dict[tuple[str, str], list[str]] = {}
    for entry in board.ours:
        counts = [entry.count("done"), entry.count("failed")]
        counts.append(int(board.runs_asked(entry).sum()) - sum(counts))
        if any(counts[1:]):
            covered = board.covered(entry, SECONDS)
            names = [name for name, where in board.datasets.items() if not covered[where].all()]
            figures = [Figure(n, format="d") for n in counts]
            lacking.append([entry.label, *figures, ", ".join(names)])
        for (setting, trial), record in sorted(entry.runs.items()):
            errors = [f"The metric {k}: {v}" for k, v in record.get("metric_errors", {}).items()]
            for error in [str(record.get("error"))] if record["status"] == "failed" else errors:
                place = "{}, KCR {:g}, LAR {:g}, fold {}".format(*setting, trial.fold)
                failures.setdefault((entry.label, error), []).append(place)
    if lacking:
        yield Table("Cells lacking", ["method", "done", "failed", "missing", "in"], lacking)
    if failures:
        rows: list[list[str | Figure]] = [
            [label, Figure(len(places), format="d"), places[0], error]
            for (label, error), places in failures.items()
        ]
        more = len(rows) - _MOST_FAILURES_LISTED
        notes = [f"And {more} more: the jsonl format has them all."] * (more > 0)
        header = ["method", "cells", "first", "error"]
        yield Table("Failures", header, rows[:_MOST_FAILURES_LISTED], notes)


def partial_note(rows: Iterable[Sequence[str | Figure]]) -> list[str]:
    return [PARTIAL_NOTE] if any(PARTIAL in str(cell) for row in rows for cell in row) else []


def duration(seconds: float) -> Figure:
    return Figure(seconds, format=".2f" if seconds < 10 else ".0f")


def _breakdown(board: Board, title: str, parts: Mapping[str, Flags]) -> Iterator[Table]:
    if len(parts) < 2:
        return
    entries, metric = [*board.ranked, *board.unranked], board.shown[0]
    columns = [_column(board, entries, metric, where, True) for where in parts.values()]
    rows: list[list[str | Figure]] = [
        [entry.label, *(replace(figure, margin=np.nan) for figure in figures)]
        for entry, *figures in zip(entries, *columns, strict=True)
    ]
    yield Table(f"{metric} {title}", ["method", *parts], rows, partial_note(rows))


def _column(
    board: Board,
    entries: Sequence[Entry],
    metric: str,
    where: Flags | slice = slice(None),
    mark_best: bool = False,
) -> list[Figure]:
    figures = [
        Figure(*board.estimate(entry, metric, where), not board.covered(entry, metric)[where].all())
        for entry in entries
    ]
    whole = [board.sign(metric) * figure.value for figure in figures if not figure.is_partial]
    if not mark_best or len(whole) < 2:
        return figures
    return [
        replace(f, is_best=not f.is_partial and board.sign(metric) * f.value == max(whole))
        for f in figures
    ]


def _time(board: Board, entry: Entry) -> Figure:
    is_whole = board.covered(entry, SECONDS).all()
    # The paper timed one setting, which says nothing of the others.
    mean = board.estimate(entry, SECONDS).mean if is_whole or not entry.paper else np.nan
    return replace(duration(mean), is_partial=not is_whole)


def _cells(board: Board, entry: Entry) -> str:
    if entry.paper:
        return f"{len(entry.figures)}/{len(board.settings)} settings"
    return f"{entry.count('done')}/{board.runs_asked(entry).sum()}"


def _scope(board: Board) -> str:
    def listed(values: Iterable[float]) -> str:
        return ", ".join(f"{value:g}" for value in sorted(set(values)))

    datasets = ", ".join(board.datasets)
    repeats = "folds" if len(board.folds) > 1 else "seeds"
    interval = f" ± is a 95% interval over {repeats}." if len(board.trials) > 1 else ""
    return (
        f"Means over {datasets}; KCR {listed(s.kcr for s in board.settings)}; "
        f"LAR {listed(s.lar for s in board.settings)}; folds {listed(board.folds)}.{interval}"
    )


def hardware_notes(board: Board) -> Iterator[str]:
    runs = Counter(
        _machine(record["hardware"])
        for entry in board.ours
        for record in entry.runs.values()
        if record.get("hardware")
    )
    if runs:
        machines = "; ".join(f"{name} ({count} runs)" for name, count in sorted(runs.items()))
        yield f"Seconds are for one run, less any stage found in the cache, on: {machines}."
    for entry in board.ours:
        if len({run["stamp"]["code"] for run in entry.runs.values() if "stamp" in run}) > 1:
            yield f"{entry.label} mixes results of different code. `bolt bench` redoes the old."


def _machine(hardware: object) -> str:
    if not isinstance(hardware, dict):
        return str(hardware)
    return str(hardware.get("gpu") or f"{hardware.get('cpu')}, threads: {hardware.get('threads')}")
