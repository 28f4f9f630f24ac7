"""Tables that set two entries side by side, on the cells that both have."""

from collections.abc import Iterator

import numpy as np

from bolt_core.arrays import Flags, Floats
from bolt_report.board import SECONDS, Board
from bolt_report.entries import Entry
from bolt_report.published import BOLT, BOLT_FOLDS, caveats, counterpart
from bolt_report.standings import duration, hardware_notes, partial_note
from bolt_report.statistics import estimate, mean_present
from bolt_report.table import Figure, Table

_LEAST_DATASETS_FOR_AN_INTERVAL = 3
_SIGNED = "+.1f"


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
        gains = board.sign(metric) * by_setting[shared]
        counts = [Figure(int(n.sum()), format="d") for n in (gains > 0, gains == 0, gains < 0)]
        difference = Figure(mean, margin, format=_SIGNED)
        rows.append([other.label, difference, "" if np.isnan(margin) else unit, *counts])
    if rows:
        yield Table(
            f"{baseline.label} minus each other method, in {metric}",
            ["method", "difference", "95% interval over", "wins", "ties", "losses"],
            rows,
            ["Each pair is compared on the cells that both have. Wins count settings."],
        )


def best_published(board: Board, baseline: Entry) -> Iterator[Table]:
    """For each dataset and metric, the published method with the best mean."""
    metrics = _headline(board)
    rows: list[list[str | Figure]] = []
    for dataset, where in board.datasets.items():
        row: list[str | Figure] = [dataset]
        for metric in metrics:
            at = where & _comparable(board, baseline, metric)
            means = {e: board.means(e, metric)[at] for e in board.published}
            rivals = {e: v.mean() for e, v in means.items() if len(v) and not np.isnan(v).any()}
            if not rivals:
                row += [Figure(np.nan), Figure(np.nan), ""]
                continue
            best = max(rivals, key=lambda entry: board.sign(metric) * rivals[entry])
            ours, is_partial = board.means(baseline, metric)[at].mean(), bool((at != where).any())
            is_ahead = board.sign(metric) * (ours - rivals[best]) > 0
            row += [
                Figure(ours, is_partial=is_partial, is_best=is_ahead),
                Figure(rivals[best], is_partial=is_partial, is_best=not is_ahead),
                best.label.replace(f" ({best.paper})", ""),
            ]
        if any(row[3::3]):
            rows.append(row)
    if rows:
        header = ["dataset", *(name for metric in metrics for name in (metric, "paper", "by"))]
        title = f"{baseline.label} and the best published method"
        yield Table(title, header, rows, partial_note(rows))


def same_method(board: Board) -> Iterator[Table]:
    """Our runs of a published method, beside its paper's figures at the same settings."""
    metrics = _headline(board)
    rows: list[list[str | Figure]] = []
    for entry in board.ours:
        if (paper := counterpart(entry, board.published)) is None:
            continue
        has_run = ~np.isnan(board.scores(entry, SECONDS))
        shared = has_run.any(axis=1) & np.array([each in paper.figures for each in board.settings])
        for dataset, where in board.datasets.items():
            if not (at := where & shared).any():
                continue
            settings = [s for s, is_in in zip(board.settings, at, strict=True) if is_in]
            ratios = "{1:g} / {2:g}".format(*settings[0])
            row: list[str | Figure] = [entry.name, entry.encoder, dataset]
            row += [f"{len(settings)} settings" if settings[1:] else ratios]
            row += [Figure(int(has_run[at].sum()), format="d")]
            for metric in metrics:
                both = at & ~np.isnan(board.means(paper, metric))
                ours = board.estimate(entry, metric, both if both.any() else at)
                row += [Figure(*ours), Figure(board.estimate(paper, metric, both).mean)]
            rows.append(
                [*row, duration(board.estimate(entry, SECONDS, at).mean), ", ".join(entry.access)]
            )
    if rows:
        header = ["method", "encoder", "dataset", "KCR / LAR", "runs"]
        header += [name for metric in metrics for name in (metric, "paper")]
        notes = [*hardware_notes(board), *caveats(board.published, board.settings)]
        yield Table("Published methods, run here", [*header, "seconds", "access"], rows, notes)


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
    """Settings by trials. Against a paper, a setting's mean is its one trial."""
    if not first.paper and not second.paper:
        return board.scores(first, metric) - board.scores(second, metric)
    both = _comparable(board, first, metric) & _comparable(board, second, metric)
    return np.where(both, board.means(first, metric) - board.means(second, metric), np.nan)[:, None]
