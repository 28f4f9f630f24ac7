"""What the methods that reject by one score and one threshold share."""

from collections.abc import Sequence
from typing import TypeVar

from bolt_core import OpenSetPrediction, TrainingSet
from bolt_core.arrays import Floats
from bolt_ostc.calibration import rejection_threshold
from bolt_ostc.published.network_method import N, NetworkMethod
from bolt_ostc.published.options import ScoredSettings
from bolt_ostc.scorers.rejection import calibration_scores, reject_or_argmax
from bolt_ostc.scorers.scorer import Scorer

S = TypeVar("S", bound=ScoredSettings)


class ScoredMethod(NetworkMethod[S, N]):
    scorer_: Scorer
    known_scores_: Floats

    def calibrate(self, data: TrainingSet, threshold_from: str = "dev") -> None:
        train = self.outputs(data.train.texts)
        self.scorer_ = scorer = Scorer.fit(self.settings.score, train, data.train.labels)
        if threshold_from == "train":
            self.known_scores_ = scorer.training_scores(train)
            self.details["threshold-from"] = "train"
        else:
            self.known_scores_ = calibration_scores(
                scorer(self.outputs(data.dev.texts)),
                lambda: scorer.training_scores(train),
                self.details,
            )

    def predict(self, texts: Sequence[str]) -> OpenSetPrediction:
        outputs = self.outputs(texts)
        threshold = rejection_threshold(self.known_scores_, self.settings.false_reject)
        return reject_or_argmax(outputs.logits, self.scorer_(outputs), threshold)
