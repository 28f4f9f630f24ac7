"""From a score to a decision, by our rule or by BED's."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from bolt_biencoder.options import ThresholdSettings
from bolt_biencoder.unknown_rows import unknown_dev
from bolt_core import Calibration, OpenSetPrediction, TrainingSet
from bolt_core.arrays import Floats, Ints
from bolt_ostc.calibration import BudgetedMethod, calibration_scores

S = TypeVar("S", bound=ThresholdSettings)


class Scored(NamedTuple):
    score: Floats
    nearest: Ints
    class_scores: Floats | None = None

    @classmethod
    def without_class(cls, score: Floats) -> "Scored":
        return cls(score, np.zeros(len(score), dtype=np.int64))


def best_mcc_threshold(known: Floats, unknown: Floats) -> float:
    """The middle of the gap between scores with the highest MCC, and the lowest among equals."""
    values = np.unique(np.concatenate([known, unknown])).astype(np.float64)
    if len(values) == 1:
        return float(values[0])
    wronged, caught = (
        len(scores) - np.searchsorted(np.sort(scores), values[:-1], side="right").astype(float)
        for scores in (known, unknown)
    )
    rejected = wronged + caught
    accepted = len(known) + len(unknown) - rejected
    # The MCC, less a factor that every threshold shares.
    best = np.argmax((caught * len(known) - wronged * len(unknown)) / np.sqrt(rejected * accepted))
    return float(values[best : best + 2].mean())


class ThresholdMethod(BudgetedMethod[S]):
    """Rejects the texts that score above one threshold."""

    @abstractmethod
    def fit_score(self, data: TrainingSet) -> None: ...

    @abstractmethod
    def score(self, texts: Sequence[str]) -> Scored: ...

    def training_scores(self, data: TrainingSet) -> Floats:
        """What stands in for dev scores when dev is too small."""
        return self.score(data.train.texts).score

    def fit(self, data: TrainingSet) -> None:
        # Asked for first, so that a lack of them is reported before the training.
        unknown = unknown_dev(data, self.settings) if self.settings.threshold == "best-mcc" else ()
        self.fit_score(data)
        known = calibration_scores(
            self.score(data.dev.texts).score, lambda: self.training_scores(data), self.details
        )
        best = best_mcc_threshold(known, self.score(unknown).score) if unknown else None
        self.calibration_ = Calibration(known, self.settings.false_reject, best)

    def predict(self, texts: Sequence[str]) -> OpenSetPrediction:
        score, nearest, class_scores = self.score(texts)
        return self.decide(score, class_scores, nearest)
