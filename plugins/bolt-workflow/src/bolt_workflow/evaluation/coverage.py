"""Precision against coverage: what a stricter threshold buys, and what the rows can vouch for."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betaincinv

from bolt_core.arrays import Floats, Ints
from bolt_core.predictions import OpenSetPrediction
from bolt_workflow.rejection import rounded

_MOST_POINTS = 100
_ERROR_CHANCE = 0.05


@dataclass(frozen=True)
class Point:
    """The rows that a `threshold` accepts: their share of all rows, and the share that is right.

    `least_precision` is the one-sided 95% Clopper-Pearson bound on the precision of new rows.
    """

    threshold: float
    accepted: int
    coverage: float
    precision: float
    least_precision: float


@dataclass(frozen=True, eq=False)
class Curve:
    """For each distinct threshold, strictest first, how many rows are accepted and are right."""

    thresholds: Floats
    accepted: Ints
    right: Ints
    rows: int

    @classmethod
    def of(cls, answer: OpenSetPrediction, truth: Ints) -> Self:
        """A threshold can only reject more rows than `answer` does."""
        is_eligible = ~answer.is_unknown
        doubts, steps = np.unique(doubt(answer)[is_eligible], return_inverse=True)
        right = np.bincount(steps[(answer.nearest == truth)[is_eligible]], minlength=len(doubts))
        thresholds = doubts if answer.confidence is None else -doubts
        return cls(thresholds, np.bincount(steps).cumsum(), right.cumsum(), len(truth))

    def points(self) -> list[Point]:
        """Enough points for a plot, evenly spread."""
        count = min(len(self.accepted), _MOST_POINTS)
        return [self._point(at) for at in np.linspace(0, len(self.accepted) - 1, count, dtype=int)]

    def widest(self, precision: float, *, is_vouched: bool) -> Point | None:
        """The most coverage at `precision`: on these rows, or with the bound if `is_vouched`."""
        reached = self._least_precision() if is_vouched else self.right / self.accepted
        passing = np.flatnonzero(reached >= precision)
        return self._point(passing[-1]) if len(passing) else None

    def surest(self) -> Point | None:
        """The point with the highest bound."""
        return self._point(int(self._least_precision().argmax())) if self.right.any() else None

    def _least_precision(self, at: slice | int = slice(None)) -> Floats:
        right, wrong = self.right[at], self.accepted[at] - self.right[at]
        return np.where(right > 0, betaincinv(np.maximum(right, 1), wrong + 1, _ERROR_CHANCE), 0)

    def _point(self, at: int) -> Point:
        accepted = int(self.accepted[at])
        shares = accepted / self.rows, self.right[at] / accepted, self._least_precision(at)
        return Point(float(self.thresholds[at]), accepted, *(round(float(x), 4) for x in shares))


def doubt(answer: OpenSetPrediction) -> Floats:
    """What ranks the rows, surest lowest: minus the confidence, or else the score."""
    return rounded(answer.score if answer.confidence is None else -answer.confidence)


def rows_needed(precision: float) -> int:
    """How many accepted rows, all of them right, it takes to vouch for `precision`."""
    return int(np.ceil(np.log(_ERROR_CHANCE) / np.log(precision)))
