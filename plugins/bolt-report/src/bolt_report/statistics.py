"""Means, intervals and ranks.

Seeds are averaged within a fold, and folds within each combination of dataset, KCR and LAR. Those
combinations all weigh the same. ± is half of Student's 95% interval over folds, or over seeds if
there is one fold. Folds overlap and share one test file, so this interval reflects the choice of
known classes, and not a new test set.

A paired difference over three or more datasets has its interval over datasets. A difference from a
paper on fewer has it over your folds, and takes the paper's mean as exact. `*` marks a difference
whose interval leaves out zero. No interval is corrected for multiple comparisons, and figures that
print alike share a rank.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from bolt_core.arrays import Floats


class Estimate(NamedTuple):
    """`margin` is half of a 95% interval, or NaN where there is none."""

    mean: float
    margin: float = float("nan")


def estimate(values: Floats | Sequence[float]) -> Estimate:
    row = np.asarray(values, dtype=float)
    return Estimate(float(mean_present(row)), float(margins(row[None])[0]))


def margins(rows: Floats) -> Floats:
    """Half of Student's 95% interval for the mean of each row, over what is not NaN."""
    counts = np.sum(~np.isnan(rows), axis=1)
    squares = np.nansum((rows - mean_present(rows, 1)[:, None]) ** 2, axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        halves: Floats = stdtrit(counts - 1, 0.975) * np.sqrt(squares / (counts - 1) / counts)
    return halves


def mean_present(values: Floats, axis: int | None = None) -> Floats:
    """The mean of what is not NaN, and NaN if nothing is."""
    with np.errstate(invalid="ignore"):
        means: Floats = np.nansum(values, axis) / np.sum(~np.isnan(values), axis)
    return means


def ranks(scores: Floats) -> Floats:
    """Down each column, 1 for the highest. Ties share their mean rank."""
    above = (scores[None] > scores[:, None]).sum(axis=1)
    level = (scores[None] == scores[:, None]).sum(axis=1)
    shared: Floats = above + (level + 1) / 2
    return shared
