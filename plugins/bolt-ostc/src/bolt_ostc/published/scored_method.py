"""What the methods that reject by one score and one threshold share."""

from collections.abc import Sequence
from typing import TypeVar

from bolt_core import Calibration, OpenSetPrediction, TrainingSet
from bolt_ostc.calibration import BudgetedMethod, calibration_scores
from bolt_ostc.published.network_method import N, NetworkMethod
from bolt_ostc.published.options import ScoredSettings
from bolt_ostc.scorers.scorer import Scorer

S = TypeVar("S", bound=ScoredSettings)


class ScoredMethod(NetworkMethod[S, N], BudgetedMethod[S]):
    scorer_: Scorer

    def calibrate(self, data: TrainingSet, threshold_from: str = "dev") -> None:
        train = self.outputs(data.train.texts)
        self.scorer_ = scorer = Scorer.fit(self.settings.score, train, data.train.labels)
        if threshold_from == "train":
            known = scorer.training_scores(train)
            self.details["threshold-from"] = "train"
        else:
            dev = scorer(self.outputs(data.dev.texts))
            known = calibration_scores(dev, lambda: scorer.training_scores(train), self.details)
        self.calibration_ = Calibration(known, self.settings.false_reject)

    def predict(self, texts: Sequence[str]) -> OpenSetPrediction:
        outputs = self.outputs(texts)
        return self.decide(self.scorer_(outputs), outputs.logits)
