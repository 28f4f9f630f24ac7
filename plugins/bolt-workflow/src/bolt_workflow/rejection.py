"""Which texts a classifier rejects, and why. The thresholds can change without a refit.

`bolt predict` adds these columns to each row.

- `prediction` is the class, or is empty for a rejected row.
- `is_unknown` says whether the row was rejected.
- `nearest` is the nearest class, even for a rejected row.
- `score` is higher the more unknown the text is. It is not a probability.
- `confidence` is the chance that `nearest` is right. It is empty for a model that has none, as with
  most methods from papers.
- `reason` says why the row was rejected: `empty or unreadable text`, `unlike the known classes` or
  `confidence below the minimum`.
- With `--top-k`, `nearest_2` and so on are the next classes, and `support`, `support_2` and so on
  are the method's scores for them.
- With `--teacher`, `answered_by` is `student` or `teacher`.

An empty text is unreadable. So is a text without a letter, unless one of your examples has none.
Every other text, even random letters, is judged by the method.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bolt_core.arrays import Flags, Floats
from bolt_core.calibration import Calibration
from bolt_core.errors import BoltError
from bolt_core.predictions import OpenSetPrediction

UNREADABLE = "empty or unreadable text"
UNLIKE = "unlike the known classes"
UNSURE = "confidence below the minimum"
# Later digits are float noise, which would differ from one machine to the next.
DIGITS = 4


@dataclass(frozen=True)
class Thresholds:
    """Changes to the method's own decisions. None changes nothing.

    `max_score` stands in for `min_confidence` in a recalibrated model that has no confidence.
    """

    false_reject: float | None = None
    min_confidence: float | None = None
    max_score: float | None = None

    def __post_init__(self) -> None:
        if not 0 <= (self.false_reject or 0) < 1:
            raise BoltError(
                f"--false-reject must be at least 0 and below 1, not {self.false_reject:g}."
            )
        if not 0 <= (self.min_confidence or 0) <= 1:
            raise BoltError(f"--min-confidence must be from 0 to 1, not {self.min_confidence:g}.")

    def overridden(self, false_reject: float | None, min_confidence: float | None) -> Self:
        if min_confidence is not None:
            self = replace(self, min_confidence=min_confidence)
        if false_reject is not None:
            self = replace(self, false_reject=false_reject, max_score=None)
        return self

    def apply(
        self, answer: OpenSetPrediction, is_unreadable: Flags, calibration: Calibration | None
    ) -> tuple[OpenSetPrediction, list[str | None]]:
        """The answer under these thresholds, and the reason for each rejection."""
        score, confidence, is_unlike = answer.score, answer.confidence, answer.is_unknown
        if calibration is not None:
            if self.false_reject is not None:
                is_unlike = score > calibration.at(self.false_reject).threshold
            highest = calibration.known_scores.max()
            score = np.where(is_unreadable, np.maximum(score, highest), score)
        if self.max_score is not None:
            is_unlike = is_unlike | (rounded(score) > self.max_score)
        is_unsure = np.zeros(len(score), dtype=bool)
        if confidence is not None:
            confidence = np.where(is_unreadable, 0, rounded(confidence))
            is_unsure = confidence < (self.min_confidence or 0)
        cause = np.select([is_unreadable, is_unlike, is_unsure], [1, 2, 3])
        reasons = np.array([None, UNREADABLE, UNLIKE, UNSURE])[cause].tolist()
        return replace(answer, is_unknown=cause > 0, score=score, confidence=confidence), reasons


def rounded(values: Floats) -> Floats:
    """Values as the user sees them, which is also how they are compared with a user's limit."""
    return values.astype(float).round(DIGITS)
