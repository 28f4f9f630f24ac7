"""The tables of published.md."""

import numpy as np

from bolt_core.arrays import Flags
from bolt_report.board import Board
from bolt_report.entries import Entry
from bolt_report.published import counterpart
from bolt_report.table import Figure
from result_tables.layout import Cell, block, count, source, table
from result_tables.records import Record, board_of, runs

#: Settings that say which language model was asked, and how. The page names it once.
_OF_THE_LLM = "llm"
_VARIANTS_OF_BED = {"best-checkpoint", "unknown-rows"}


def _name(entry: Entry, hidden: str) -> str:
    changes = [f"{k}={v}".lower() for k, v in entry.changed.items() if not k.startswith(hidden)]
    return f"`{' '.join([entry.method, *changes])}`"


def _beside_paper(board: Board, entry: Entry, setting: Flags) -> tuple[Cell, Cell, Cell]:
    """An entry's score at one setting, the number of its runs, and its paper's score."""
    metric, paper = board.shown[0], counterpart(entry, board.published)
    if not (done := int((~np.isnan(board.scores(entry, metric)[setting])).sum())):
        return None, None, None
    theirs = board.estimate(paper, metric, setting).mean if paper else None
    return Figure(*board.estimate(entry, metric, setting)), count(done), theirs


def _bolt_paper(records: list[Record]) -> str:
    board = board_of(records)
    encoders = {entry: entry.encoder.rpartition("/")[2].split("-")[0] for entry in board.ours}
    rows = [[_name(entry, _OF_THE_LLM), encoders[entry]] for entry in board.ours]
    header = ["Method", "Encoder"]
    for setting in board.settings:
        header += ["`{}` {:g} / {:g}".format(*setting), "Folds", "Paper"]
        only = np.array([each == setting for each in board.settings])
        for row, entry in zip(rows, board.ours, strict=True):
            row += _beside_paper(board, entry, only)
    return table(header, rows, source("published-runs"))


@block
def published_ostc() -> str:
    return _bolt_paper(runs("published-runs", task="ostc"))


@block
def published_gcd() -> str:
    return _bolt_paper(runs("published-runs", task="gcd"))


@block
def published_bed() -> str:
    """BED's main variant of each method that gives a score, where the paper has our encoder."""
    board = board_of(
        [
            run
            for run in runs("biencoder-runs")
            if run["encoder"] in ("mpnet", "words")
            and "auroc" in run["metrics"]
            and _VARIANTS_OF_BED.isdisjoint(run["changed"])
            and run["dataset"] != "rostd"
        ]
    )
    rows = [[_name(entry, "threshold")] for entry in board.ours]
    header = ["Method"]
    for name, settings in board.datasets.items():
        header += [f"`{name}`", "Paper"]
        for row, entry in zip(rows, board.ours, strict=True):
            row += _beside_paper(board, entry, settings)[::2]
    return table(header, rows, source("biencoder-runs"))
