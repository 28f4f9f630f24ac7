"""The tables of benchmark.md."""

from collections import defaultdict
from dataclasses import replace
from statistics import mean, stdev

import numpy as np

from bolt_core.arrays import Flags
from bolt_report.board import Board
from bolt_report.comparisons import best_published
from bolt_report.entries import Entry
from bolt_report.table import Figure
from result_tables.layout import (
    Cell,
    block,
    count,
    dataset_name,
    hundredths,
    machines,
    source,
    table,
)
from result_tables.records import Record, board_of, by, read, runs, where

INTENT_SETS = ("banking", "clinc", "hwu", "mcid", "stackoverflow")


def fast_board(task: str) -> tuple[Board, Entry]:
    """The task's default method beside the paper's, and that method's entry."""
    board = board_of(runs("fast", task=task))
    return board, next(entry for entry in board.ours if entry.method == f"{task}-fast")


def _score(board: Board, entry: Entry, metric: str, settings: Flags) -> Figure | None:
    """None if the entry lacks a setting altogether. Lacking some folds marks it as partial."""
    if np.isnan(board.means(entry, metric)[settings]).any():
        return None
    is_partial = not board.covered(entry, metric)[settings].all()
    return Figure(*board.estimate(entry, metric, settings), is_partial=is_partial)


def _leaderboard(task: str, *files: str) -> str:
    board = board_of(runs(*files, task=task))
    entries = [entry for entry in board.unranked if not entry.paper] + board.ranked
    metrics, everywhere = board.shown[:3], np.ones(len(board.settings), dtype=bool)
    intents = np.array([setting.dataset in INTENT_SETS for setting in board.settings])
    shared = set.intersection(*(set(entry.access) for entry in entries))
    rows = [
        [
            f"`{entry.method}`" + " (paper)" * bool(entry.paper),
            *(_score(board, entry, metric, everywhere) for metric in metrics),
            _score(board, entry, metrics[0], intents),
            ", ".join(kind for kind in entry.access if kind not in shared),
        ]
        for entry in entries
    ]
    header = ["Method", *(f"`{m}`" for m in metrics), f"`{metrics[0]}`, intent sets", "Access"]
    return table(header, rows, source(*files))


@block
def ostc_leaderboard() -> str:
    return _leaderboard("ostc", "fast", "semi")


@block
def gcd_leaderboard() -> str:
    return _leaderboard("gcd", "fast")


def _by_dataset(task: str) -> str:
    board, ours = fast_board(task)
    (compared,) = best_published(board, ours)
    rows = [
        [dataset_name(name), score, best, f"`{method}`", replace(lead, is_significant=False)]
        for name, score, best, method, lead, *_ in compared.rows
    ]
    header = ["Dataset", f"`{ours.method}`", "Paper's best", "By", f"Lead in `{board.shown[0]}`"]
    return table(header, rows, source("fast"))


@block
def ostc_by_dataset() -> str:
    return _by_dataset("ostc")


@block
def gcd_by_dataset() -> str:
    return _by_dataset("gcd")


@block
def seeds() -> str:
    scores = defaultdict(list)
    for run in runs("seeds", status="done"):
        scores[run["dataset"], run["kcr"], run["lar"], run["fold"]].append(run["metrics"]["acc"])
    rows: list[list[Cell]] = []
    for (name, kcr, lar, _), each in sorted(scores.items()):
        spread = hundredths(stdev(each))
        rows += [[dataset_name(name), f"{kcr:g} / {lar:g}", count(len(each)), mean(each), spread]]
    header = ["Dataset", "KCR / LAR", "Seeds", "Mean `acc`", "Standard deviation"]
    return table(header, rows, source("seeds"))


@block
def tuned() -> str:
    """The fast methods count only on the cells, and with the encoder, of the tuned ones."""

    def cell(run: Record) -> tuple[object, ...]:
        return tuple(run[key] for key in ("task", "encoder", "dataset", "kcr", "lar", "fold"))

    both = [run for run in runs("tuned", status="done") if run["method"].endswith("-tuned")]
    cells = set(map(cell, both))
    both = [run for run in runs("fast", status="done") if cell(run) in cells] + both
    rows: list[list[Cell]] = []
    for task in sorted(by(both, "task"), reverse=True):
        board = board_of(where(both, task=task), with_published=False)
        metric = board.shown[0]
        for entry in board.ours:
            scores = [
                board.estimate(entry, metric, board.datasets[name]).mean
                if name in board.datasets
                else None
                for name in INTENT_SETS
            ]
            overall = board.estimate(entry, metric).mean
            seconds = mean(run["seconds"] for run in entry.runs.values())
            rows.append([f"`{entry.method}`", *scores, overall, count(seconds)])
    header = ["Method", *map(dataset_name, INTENT_SETS), "Mean", "Seconds"]
    return table(header, rows, source("tuned", "fast"), machines(both))


@block
def false_rejection() -> str:
    lines = read("false-rejection")
    budgets = list(lines[0]["realised"])
    rows = [
        [dataset_name(line["dataset"]), str(line["rows_a_class"] or "All")]
        + [line["realised"][budget] for budget in budgets]
        for line in lines
    ]
    header = ["Dataset", "Rows a class", *(f"Budget of {float(each):.0%}" for each in budgets)]
    return table(header, rows, source("false-rejection"))


@block
def planted() -> str:
    rows = [
        [
            dataset_name(line["dataset"]),
            f"{line['found']} of {line['seeds']}",
            line["known_only_new"],
            line["known_only_new_worst"],
        ]
        for line in read("discovery-planted")
    ]
    header = ["Dataset", "Seeds that find it", "Invented: mean", "Worst seed"]
    return table(header, rows, source("discovery-planted"))


@block
def without_labels() -> str:
    peer = by(read("bertopic"), "dataset")
    rows = [
        [
            dataset_name(name),
            count(line["clusters"]),
            line["ari"],
            peer[name]["their_ari"],
            line["between_seeds"],
        ]
        for name, line in by(read("discovery-unlabelled"), "dataset").items()
    ]
    header = ["Dataset", "Clusters", "ARI", "BERTopic's ARI", "ARI between two seeds"]
    return table(header, rows, source("discovery-unlabelled", "bertopic"))
