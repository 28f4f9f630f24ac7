"""What every detector does with the shared classifier."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from bolt_core import Calibration, Labelled, OpenSetPrediction, TrainingSet
from bolt_core.arrays import Floats, Ints
from bolt_encoders.training.tuned import as_transformer
from bolt_llm.openset.classifier import MAX_LENGTH, LoraClassifier, shared_classifier
from bolt_llm.openset.lora import LoraEncoder
from bolt_llm.openset.options import DetectorSettings
from bolt_ostc.calibration import BudgetedMethod, calibration_scores
from bolt_ostc.published.network_method import require_two_classes
from bolt_ostc.scorers.scorer import Outputs

S = TypeVar("S", bound=DetectorSettings)

Score = Callable[[Outputs], Floats]


@dataclass(frozen=True, eq=False)
class Reference:
    """The classifier's outputs on the rows that a detector is fitted to."""

    features: Floats
    logits: Floats
    labels: Ints


class Detector(BudgetedMethod[S]):
    """The classifier names the class, and a subclass's score only rejects.

    A library's fitted detector cannot be saved without pickle, so the model keeps the reference
    and fits the detector again when it is loaded.
    """

    classifier_: LoraClassifier
    reference_: Reference

    @abstractmethod
    def fit_score(self, reference: Reference) -> Score: ...

    def reference_rows(self, data: TrainingSet) -> Labelled:
        return data.train

    def dev_scores(self, data: TrainingSet) -> Floats:
        return self._score(self.outputs(data.dev.texts))

    def training_scores(self, data: TrainingSet) -> Floats:
        return self._score(self.outputs(data.train.texts))

    def fit(self, data: TrainingSet) -> None:
        require_two_classes(data)
        base, settings = as_transformer(self.encoder), self.settings
        self.classifier_ = shared_classifier(base, settings.of_classifier(), data, self.seed)
        self.details |= {"training": self.classifier_.report, "bits": self.classifier_.tuning.bits}
        self._adopt_classifier()
        self.reference_ = self.reference(self.reference_rows(data))
        self._score = self.fit_score(self.reference_)
        known = calibration_scores(
            self.dev_scores(data), lambda: self.training_scores(data), self.details
        )
        fixed = None
        if settings.threshold == "test-min-max":
            scores = self._score(self.outputs(data.test_texts))
            fixed = float(scores.min() + scores.max()) / 2
            self.details["threshold-from"] = "test"
        self.calibration_ = Calibration(known, settings.false_reject, fixed)

    def predict(self, texts: Sequence[str]) -> OpenSetPrediction:
        outputs = self.outputs(texts)
        return self.decide(self._score(outputs), outputs.logits)

    def load(self, folder: Path) -> None:
        super().load(folder)
        self._adopt_classifier()
        self._score = self.fit_score(self.reference_)

    def outputs(self, texts: Sequence[str]) -> Outputs:
        # The embedding cache lets each further detector skip the language model altogether.
        head = self.classifier_.head
        features = self.encoder.encode(texts) if len(texts) else head[:0]
        return Outputs(features, features @ head.T)

    def reference(self, rows: Labelled) -> Reference:
        return Reference(*self.outputs(rows.texts), rows.labels)

    def _adopt_classifier(self) -> None:
        self.encoder = LoraEncoder(self.encoder, self.classifier_.tuning, MAX_LENGTH)


class UnfittedDetector(Detector[S]):
    """Its score needs no reference rows."""

    def reference_rows(self, data: TrainingSet) -> Labelled:
        return Labelled()
