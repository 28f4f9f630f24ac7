"""Tables that list every entry of a board."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from bolt_core.arrays import Flags
from bolt_report.board import CACHED, DONE, SECONDS, TIMES, UNMARKED, Board
from bolt_report.entries import Entry, place
from bolt_report.published import BOLT, caveats
from bolt_report.statistics import mean_present, ranks
from bolt_report.table import MARGIN, PARTIAL, Figure, Note, Table

PARTIAL_NOTE = Note(
    f"{PARTIAL} A mean over only some of the cells, so not comparable with the rest.", mark=PARTIAL
)
_MOST_FAILURES_LISTED = 20
_MOST_SETTINGS_LISTED = 3


def leaderboard(board: Board) -> Iterator[Table]:
    metrics = [name for name in board.shown if name not in TIMES]
    header = ["method", "encoder", *metrics, *board.times, "cells", "access"]

    def rows(entries: Sequence[Entry], mark_best: bool) -> list[list[str | Figure]]:
        columns = [_column(board, entries, name, mark_best=mark_best) for name in metrics]
        return [
            [e.name, e.encoder, *figures, *_times(board, e), _cells(board, e), ", ".join(e.access)]
            for e, *figures in zip(entries, *columns, strict=True)
        ]

    notes = [*_scope(board), *hardware_notes(board), *caveats(board.published, board.settings)]
    if any(board.covered(entry, SECONDS).all() for entry in board.published):
        notes.append(Note("The paper's seconds are training times on RTX 5090 GPUs.", [SECONDS]))
    if board.ranked:
        metric = board.shown[0]
        means = board.sign(metric) * np.array([board.means(e, metric) for e in board.ranked])
        overall = board.sign(metric) * np.array(
            [f.printed for f in _column(board, board.ranked, metric)]
        )
        table = [
            [
                Figure(1 + int((overall > mean).sum()), format="d", lower_is_better=True),
                *row[:2],
                Figure(rank, lower_is_better=True),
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
            [*notes, PARTIAL_NOTE],
        )
        notes = []
    if board.unranked:
        table = rows(board.unranked, False)
        if not board.has_papers_folds and any(entry.paper == BOLT for entry in board.published):
            notes.append("The paper's figures are ranked only beside runs of all five folds.")
        yield Table(
            "Not ranked, because they cover other cells",
            header,
            table,
            [*notes, PARTIAL_NOTE],
        )


def by_dataset(board: Board) -> Iterator[Table]:
    yield from _breakdown(board, "by dataset", board.datasets)


def by_ratio(board: Board) -> Iterator[Table]:
    ratios = [(setting.kcr, setting.lar) for setting in board.settings]
    parts = {
        f"{kcr:g} / {lar:g}": np.array([each == (kcr, lar) for each in ratios])
        for kcr, lar in sorted(set(ratios))
    }
    yield from _breakdown(board, "by KCR / LAR", parts)


def by_dataset_and_kcr(board: Board) -> Iterator[Table]:
    """A column for each KCR of each dataset, as the BOLT paper's appendix has."""
    places = [setting[:2] for setting in board.settings]
    parts = {f"{at[0]} {at[1]:g}": np.array([each == at for each in places]) for at in places}
    groups = ["", *(dataset for dataset, _ in dict.fromkeys(places))]
    for table in _breakdown(board, "by dataset and KCR", parts):
        yield replace(table, groups=groups)


def class_counts(board: Board) -> Iterator[Table]:
    """The mean number of classes that each entry estimated, above the true number."""

    def row(name: str, counts: Sequence[tuple[str, object]]) -> list[str | Figure]:
        numbers = [(dataset, n) for dataset, n in counts if isinstance(n, int | float)]
        columns = ([n for of, n in numbers if of == dataset] for dataset in board.datasets)
        return [name, *(Figure(float(mean_present(np.array(each)))) for each in columns)]

    rows, truth = [], []
    for entry in board.ours:
        runs = [(setting.dataset, record) for (setting, _), record in entry.runs.items()]
        estimates = [(name, run.get("details", {}).get("estimated-classes")) for name, run in runs]
        truth += [(name, run.get("class_count")) for name, run in runs]
        if any(count is not None for _, count in estimates):
            rows.append(row(entry.label, estimates))
    if rows:
        rows += [row("(true count)", truth)] * any(count for _, count in truth)
        yield Table("Estimated number of classes", ["method", *board.datasets], rows)


def gaps(board: Board) -> Iterator[Table]:
    """Every measured entry that lacks a cell, and each distinct failure."""
    lacking: list[list[str | Figure]] = []
    failures: dict[tuple[str, str], list[str]] = {}
    for entry in board.ours:
        counts = [entry.count("done"), entry.count("failed")]
        counts.append(int(board.runs_asked(entry).sum()) - sum(counts))
        if any(counts[1:]):
            figures = [Figure(n, format="d", lower_is_better=at > 0) for at, n in enumerate(counts)]
            lacking.append([entry.label, *figures, _lacking(board, entry)])
        for (setting, trial), record in sorted(entry.runs.items()):
            errors = [f"The metric {k}: {v}" for k, v in record.get("metric_errors", {}).items()]
            for error in [str(record.get("error"))] if record["status"] == "failed" else errors:
                failures.setdefault((entry.label, error), []).append(place(setting, [trial.fold]))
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


def duration(seconds: float) -> Figure:
    return Figure(seconds, format=".2f" if seconds < 10 else ".0f", lower_is_better=True)


def _lacking(board: Board, entry: Entry) -> str:
    """The cells that an entry lacks, or their datasets where there are too many to list."""
    covered = board.covered(entry, DONE)
    settings = [
        each for each, is_whole in zip(board.settings, covered, strict=True) if not is_whole
    ]
    if len(settings) > _MOST_SETTINGS_LISTED:
        datasets = ", ".join(dict.fromkeys(setting.dataset for setting in settings))
        return f"{len(settings)} settings of {datasets}"
    run = {(setting, trial.fold) for setting, trial in entry.runs}
    undone = {(s, t.fold) for (s, t), record in entry.runs.items() if record["status"] != "done"}
    cells = (board.cells - run) | undone
    return "; ".join(place(each, (f for s, f in cells if s == each)) for each in settings)


def _breakdown(board: Board, title: str, parts: Mapping[str, Flags]) -> Iterator[Table]:
    if len(parts) < 2:
        return
    entries, metric = [*board.ranked, *board.unranked], board.shown[0]
    columns = [_column(board, entries, metric, where, True) for where in parts.values()]
    rows: list[list[str | Figure]] = [
        [entry.label, *(replace(figure, margin=np.nan) for figure in figures)]
        for entry, *figures in zip(entries, *columns, strict=True)
    ]
    yield Table(f"{metric} {title}", ["method", *parts], rows, [PARTIAL_NOTE])


def _column(
    board: Board,
    entries: Sequence[Entry],
    metric: str,
    where: Flags | slice = slice(None),
    mark_best: bool = False,
) -> list[Figure]:
    figures = [
        Figure(
            *board.estimate(entry, metric, where),
            not board.covered(entry, metric)[where].all(),
            lower_is_better=board.sign(metric) < 0,
        )
        for entry in entries
    ]
    whole = [board.sign(metric) * figure.printed for figure in figures if not figure.is_partial]
    if not mark_best or len(whole) < 2:
        return figures
    return [
        replace(f, is_best=not f.is_partial and board.sign(metric) * f.printed == max(whole))
        for f in figures
    ]


def _times(board: Board, entry: Entry) -> Iterator[Figure]:
    for name in board.times:
        is_whole = board.covered(entry, name).all()
        # The paper timed one setting, which says nothing of the others.
        mean = board.estimate(entry, name).mean if is_whole or not entry.paper else np.nan
        yield replace(duration(mean), is_partial=not is_whole)


def _cells(board: Board, entry: Entry) -> str:
    if entry.paper:
        return f"{len(entry.figures)}/{len(board.settings)} settings"
    return f"{entry.count('done')}/{board.runs_asked(entry).sum()}"


def _scope(board: Board) -> Iterator[str | Note]:
    def listed(values: Iterable[float]) -> str:
        return ", ".join(f"{value:g}" for value in sorted(set(values)))

    datasets = ", ".join(board.datasets)
    repeats = "folds" if len(board.folds) > 1 else "seeds"
    yield (
        f"These are means over {datasets}; known-class ratio (KCR) "
        f"{listed(s.kcr for s in board.settings)}; labelled ratio (LAR) "
        f"{listed(s.lar for s in board.settings)}; and folds {listed(board.folds)}."
    )
    yield Note(f"{MARGIN} is a 95% interval over {repeats}.", mark=MARGIN)


def hardware_notes(board: Board) -> Iterator[str | Note]:
    runs = Counter(
        _machine(record["hardware"])
        for entry in board.ours
        for record in entry.runs.values()
        if record.get("hardware")
    )
    if runs:
        machines = "; ".join(f"{name} ({count} runs)" for name, count in sorted(runs.items()))
        yield Note(f"Seconds are for one run, on: {machines}.", TIMES)
    done = [run for entry in board.ours for run in entry.runs.values() if run["status"] == "done"]
    if any(run.get("cached") for run in done):
        text = f"{CACHED} is for runs that found embeddings or a trained stage in the cache."
        yield Note(text, [CACHED])
    if unmarked := sum("cached" not in run for run in done):
        text = f"{unmarked} runs do not say whether they used the cache, so their times may differ."
        yield Note(text, [UNMARKED if UNMARKED in board.times else SECONDS])
    for entry in board.ours:
        if len({run["stamp"]["code"] for run in entry.runs.values() if "stamp" in run}) > 1:
            yield f"{entry.label} mixes results of different code. `bolt bench` redoes the old."


def _machine(hardware: object) -> str:
    if not isinstance(hardware, dict):
        return str(hardware)
    return str(hardware.get("gpu") or f"{hardware.get('cpu')}, threads: {hardware.get('threads')}")
