"""Makes sure that a text with no support for any class scores above every known one.

Examples of unknown texts, labelled or not, raise the scores of their like, and with them the
threshold. An off-topic text is like none of them, and would otherwise slip under it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bolt_core.arrays import Floats
from bolt_ostc.ridge_classifier import Scores

_NO_SUPPORT, _LEAST_STEP = 0.05, 1e-3
# Support at each of these quantiles of the known rows' gives at least the score at its partner.
_SUPPORT_QUANTILES, _SCORE_QUANTILES = (0, 0.015, 0.06), (0.99, 0.95, 0.5)


@dataclass(frozen=True, eq=False)
class SupportFloor:
    """The least score that a text can have, as a falling line through points of its support."""

    supports: Floats
    scores: Floats

    @classmethod
    def fit(cls, known: Scores) -> Self:
        supports = np.r_[0, np.quantile(known.support, _SUPPORT_QUANTILES)].clip(min=_NO_SUPPORT)
        scores = np.quantile(known.unknown, [1, *_SCORE_QUANTILES])
        supports += np.arange(len(supports)) * _LEAST_STEP
        # It goes on rising below the least support, and soon falls out of the way above the most.
        supports = np.r_[supports[0] - 1, supports, supports[-1] + 1]
        return cls(supports, np.r_[scores[0] + 1, scores, scores[-1] - 10])

    @property
    def highest_known(self) -> float:
        """The score above which lie only texts with less support than any known row had."""
        return float(self.scores[1])

    def __call__(self, scores: Scores) -> Floats:
        floor = np.interp(scores.support, self.supports, self.scores)
        return np.maximum(scores.unknown, floor.astype(np.float32))
