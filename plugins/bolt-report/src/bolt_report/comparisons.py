"""Tables that set two entries side by side, on the cells that both have."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bolt_core.arrays import Flags, Floats
from bolt_report.board import DONE, Board
from bolt_report.entries import Entry
from bolt_report.published import BOLT, BOLT_FOLDS, caveats, counterpart
from bolt_report.standings import PARTIAL_NOTE, duration, hardware_notes
from bolt_report.statistics import estimate, mean_present
from bolt_report.table import SIGNIFICANT, Figure, Note, Table

_LEAST_DATASETS_FOR_AN_INTERVAL = 3
_SIGNIFICANT_NOTE = Note(
    f"{SIGNIFICANT} The 95% interval of the difference leaves out zero.", mark=SIGNIFICANT
)
_PAPER_NOTE = Note(
    "Against a paper, an interval is over our folds or seeds and takes the paper's mean as exact. "
    "A single run has none.",
    ["difference", "95% interval over"],
)


def best_measured(board: Board) -> Entry:
    """The user's best method, leaving aside runs of the papers' methods if there are others.

    Where none is ranked, the best beats most others on the cells that they share. Means over
    different cells cannot choose, since a run on one easy dataset would win.
    """
    of_papers = {entry.method for entry in board.published}
    own = [entry for entry in board.ours if entry.method not in of_papers] or board.ours
    metric = board.shown[0]

    def standing(entry: Entry) -> tuple[float, int]:
        leads = [mean_present(_differences(board, entry, other, metric)) for other in board.ours]
        return board.sign(metric) * np.nansum(np.sign(leads)), entry.count("done")

    return next((e for e in board.ranked if e in own), None) or max(own, key=standing)


def paired(board: Board, baseline: Entry) -> Iterator[Table]:
    metric = board.shown[0]
    rows: list[list[str | Figure]] = []
    for other in [*board.ranked, *board.unranked]:
        differences = _differences(board, baseline, other, metric)
        by_setting = mean_present(board.repeats(differences), 1)
        shared = ~np.isnan(by_setting)
        if other is baseline or not shared.any():
            continue
        by_dataset = [
            float(mean_present(by_setting[where]))
            for where in board.datasets.values()
            if shared[where].any()
        ]
        if len(by_dataset) >= _LEAST_DATASETS_FOR_AN_INTERVAL:
            (mean, margin), unit = estimate(by_dataset), "datasets"
        else:
            mean, margin = board.summary(differences)
            unit = "folds" if board.folds[1:] else "seeds"
            if np.isnan(margin):
                unit = f"none: {_why_no_interval(board, differences)}"
        gains = board.sign(metric) * by_setting[shared]
        counts = [Figure(int(n.sum()), format="d") for n in (gains > 0, gains == 0, gains < 0)]
        counts[-1] = replace(counts[-1], lower_is_better=True)
        rows.append([other.label, _difference(board, mean, margin), unit, *counts])
    if rows:
        yield Table(
            f"{baseline.label} minus each other method, in {metric}",
            ["method", "difference", "95% interval over", "wins", "ties", "losses"],
            rows,
            [
                "Each pair is compared on the cells that both have.",
                Note("Wins, ties and losses count settings.", ["wins", "ties", "losses"]),
                *_notes(rows, bool(board.published)),
            ],
        )


def best_published(board: Board, baseline: Entry) -> Iterator[Table]:
    """For each dataset and metric, the published method with the best mean."""
    metrics = _headline(board)
    rows: list[list[str | Figure]] = []
    for dataset, where in board.datasets.items():
        row: list[str | Figure] = [dataset]
        difference = Figure(np.nan)
        for metric in metrics:
            at = where & _comparable(board, baseline, metric)
            means = {e: board.means(e, metric)[at] for e in board.published}
            rivals = {e: v.mean() for e, v in means.items() if len(v) and not np.isnan(v).any()}
            if not rivals:
                row += [Figure(np.nan), Figure(np.nan), ""]
                continue
            best = max(rivals, key=lambda entry: board.sign(metric) * rivals[entry])
            ours, is_partial = board.means(baseline, metric)[at].mean(), bool((at != where).any())
            pair = [
                replace(_score(board, metric, v), is_partial=is_partial)
                for v in (ours, rivals[best])
            ]
            top = max(board.sign(metric) * each.printed for each in pair)
            row += [
                replace(each, is_best=board.sign(metric) * each.printed == top) for each in pair
            ]
            row.append(best.label.replace(f" ({best.paper})", ""))
            if metric == metrics[0]:
                gaps = _differences(board, baseline, best, metric)[at]
                difference = _difference(board, *board.summary(gaps))
        if any(row[3::3]):
            rows.append([*row[:4], difference, *row[4:]])
    if rows:
        header = ["dataset", *(name for metric in metrics for name in (metric, "paper", "by"))]
        header.insert(4, "difference")
        title = f"{baseline.label} and the best published method"
        yield Table(title, header, rows, [*_notes(rows), PARTIAL_NOTE])


def same_method(board: Board) -> Iterator[Table]:
    """Our runs of a published method, beside its paper's figures at the same settings."""
    metrics = _headline(board)
    rows: list[list[str | Figure]] = []
    for entry in board.ours:
        if (paper := counterpart(entry, board.published)) is None:
            continue
        has_run = ~np.isnan(board.scores(entry, DONE))
        shared = has_run.any(axis=1) & np.array([each in paper.figures for each in board.settings])
        for dataset, where in board.datasets.items():
            if not (at := where & shared).any():
                continue
            settings = [s for s, is_in in zip(board.settings, at, strict=True) if is_in]
            ratios = "{1:g} / {2:g}".format(*settings[0])
            row: list[str | Figure] = [entry.name, entry.encoder, paper.encoder, dataset]
            row += [f"{len(settings)} settings" if settings[1:] else ratios]
            row += [Figure(int(has_run[at].sum()), format="d")]
            for metric in metrics:
                both = at & ~np.isnan(board.means(paper, metric))
                ours = board.estimate(entry, metric, both if both.any() else at)
                theirs = board.estimate(paper, metric, both).mean
                row += [_score(board, metric, *ours), _score(board, metric, theirs)]
                if metric == metrics[0]:
                    gaps = _differences(board, entry, paper, metric)[both]
                    is_alike = _comparable(board, entry, metric)[both].all()
                    row.append(
                        _difference(board, *board.summary(gaps)) if is_alike else "too few folds"
                    )
            row += [duration(board.estimate(entry, name, at).mean) for name in board.times]
            rows.append([*row, *(", ".join(each.access) for each in (entry, paper))])
    if rows:
        header = ["method", "encoder", "paper's encoder", "dataset", "KCR / LAR", "runs"]
        header += [name for metric in metrics for name in (metric, "paper")]
        header.insert(8, "difference")
        header += [*board.times, "access", "paper's access"]
        notes = [*hardware_notes(board), *caveats(board.published, board.settings), *_notes(rows)]
        yield Table("Published methods, run here", header, rows, notes)


def _score(board: Board, metric: str, mean: float, margin: float = np.nan) -> Figure:
    return Figure(mean, margin, lower_is_better=board.sign(metric) < 0)


def _difference(board: Board, mean: float, margin: float) -> Figure:
    figure = _score(board, board.shown[0], mean, margin)
    return replace(figure, is_significant=abs(mean) > margin, format="+.1f")


def _why_no_interval(board: Board, differences: Floats) -> str:
    has = ~np.isnan(board.repeats(differences))
    return "uneven folds" if has.any(axis=0).sum() > 1 else "a single run or mean"


def _notes(rows: list[list[str | Figure]], is_against_paper: bool = True) -> list[Note]:
    differences = [c for row in rows for c in row if isinstance(c, Figure) and c.format[0] == "+"]
    return [_SIGNIFICANT_NOTE, *[_PAPER_NOTE] * bool(is_against_paper and differences)]


def _headline(board: Board) -> list[str]:
    return [m for m in dict.fromkeys([board.shown[0], *board.kind.pair]) if m in board.metrics]


def _comparable(board: Board, entry: Entry, metric: str) -> Flags:
    """The settings at which an entry has what a published figure is a mean of."""
    has = ~np.isnan(board.scores(entry, metric))
    if entry.paper or not any(other.paper == BOLT for other in board.published):
        return np.asarray(has.any(axis=1))
    folds = np.array([trial.fold for trial in board.trials])
    return np.asarray(np.all([has[:, folds == fold].any(axis=1) for fold in BOLT_FOLDS], axis=0))


def _differences(board: Board, first: Entry, second: Entry, metric: str) -> Floats:
    """Settings by trials. A paper's mean stands for each of them."""
    if not first.paper and not second.paper:
        return board.scores(first, metric) - board.scores(second, metric)
    both = _comparable(board, first, metric) & _comparable(board, second, metric)
    return np.where(
        both[:, None], board.scores(first, metric) - board.scores(second, metric), np.nan
    )
