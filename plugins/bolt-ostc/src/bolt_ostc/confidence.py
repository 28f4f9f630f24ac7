"""Turns class outputs into a choice of class and calibrated chances, by held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, logit, softmax

from bolt_core.arrays import Floats, Ints
from bolt_core.predictions import OpenSetPrediction
from bolt_ostc.ridge_classifier import Scores
from bolt_ostc.stacking import softmax_weights

# The likeliest class is seldom a small one. Half way to equal priors serves macro-F1 best.
_SHARE_OF_PRIOR_IGNORED = 0.5
# The log odds that a text is unknown: at a known text's mean score, and for each deviation more.
_UNKNOWN_ODDS, _UNKNOWN_SLOPE = -2.0, 1.3
_LEAST_DEVIATION, _SUREST = 0.1, 1e-4


@dataclass(frozen=True, eq=False)
class Confidence:
    """A softmax of the class outputs, and Platt scaling of the chosen class's chance.

    `prior` holds the logarithms of the classes' sizes.
    """

    temperature: float
    prior: Floats
    prior_weight: float
    score_mean: float
    score_deviation: float
    slope: float = 1
    intercept: float = 0

    @classmethod
    def fit(cls, scores: Scores, truth: Ints, prior: Floats) -> Self:
        """Fit on the held-out scores of known rows."""
        weights = softmax_weights([scores.classes, prior], truth, [10, 0], [3, 0.5])
        spread = max(float(scores.unknown.std()), _LEAST_DEVIATION)
        unscaled = cls(
            1 / max(float(weights[0]), 1),
            prior,
            float(weights[1]),
            float(scores.unknown.mean()),
            spread,
        )
        ranking, _, chances = unscaled(scores)
        # A softmax of two classes, wrong and right, is a logistic regression.
        terms = [np.outer(term, [0, 1]) for term in (logit(chances), np.ones_like(chances))]
        is_right = (ranking.argmax(axis=1) == truth).astype(int)
        slope, intercept = softmax_weights(terms, is_right, [1, 0], [0.2, 1]).tolist()
        return replace(unscaled, slope=slope, intercept=intercept)

    def answer(
        self, scores: Scores, decide: Callable[[Floats, Floats], OpenSetPrediction]
    ) -> OpenSetPrediction:
        """What a method's `decide` makes of the ranked classes, with their chances added."""
        ranking, probabilities, confidence = self(scores)
        decided = decide(scores.unknown, ranking)
        return replace(decided, probabilities=probabilities, confidence=confidence)

    def __call__(self, scores: Scores) -> tuple[Floats, Floats, Floats]:
        """The scores that rank the classes, their probabilities, and the chance of the first."""
        logits = scores.classes / self.temperature + self.prior_weight * self.prior
        probabilities = softmax(logits, axis=1)
        ranking = self.temperature * (logits - _SHARE_OF_PRIOR_IGNORED * self.prior)
        chosen = probabilities[np.arange(len(logits)), ranking.argmax(axis=1)]
        deviations = (scores.unknown - self.score_mean) / self.score_deviation
        chances = chosen * expit(-_UNKNOWN_ODDS - _UNKNOWN_SLOPE * deviations)
        scaled = expit(self.slope * logit(chances.clip(_SUREST, 1 - _SUREST)) + self.intercept)
        return ranking, probabilities, scaled
