"""`ostc-fast`: ridge regressions on frozen embeddings and character n-grams."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from bolt_core.arrays import Flags, Floats, Ints
from bolt_core.calibration import Calibration
from bolt_core.predictions import OpenSetPrediction, Outcome
from bolt_core.training_set import TrainingSet
from bolt_encoders.features import Features, TextFeatureMethod
from bolt_ostc.calibration import BudgetedMethod
from bolt_ostc.confidence import Confidence
from bolt_ostc.options import FastSettings
from bolt_ostc.ridge_classifier import (
    HeldOutScores,
    RidgeClassifier,
    Scores,
    fit_classifier,
    log_shares,
)
from bolt_ostc.support_floor import SupportFloor
from bolt_ostc.training_rows import TrainingRows

S = TypeVar("S", bound=FastSettings)

# Without calibration, a text is rejected below this share of what the templates usually get.
_SHARE_OF_USUAL_SUPPORT = 0.4


class OstcFast(TextFeatureMethod[S, OpenSetPrediction], BudgetedMethod[S]):
    """A `RidgeClassifier`, calibrated on its own held-out scores."""

    trains = False

    classifier_: RidgeClassifier
    floor_: SupportFloor | None = None
    confidence_: Confidence | None = None

    def fit_features(self, data: TrainingSet, features: Features) -> None:
        rows = self.training_rows(data, features)
        held_out = self.fit_classifier(rows)
        self.calibrate(rows, held_out.truth, held_out.scores)

    def predict_features(self, features: Features) -> OpenSetPrediction:
        return self._answer(self.scores(features))

    def embed_features(self, features: Features) -> Floats:
        return self.classifier_.blend(features)

    def scores(self, features: Features) -> Scores:
        return self.classifier_(features)

    def training_rows(self, data: TrainingSet, features: Features) -> TrainingRows:
        """The labelled rows, and the examples of unknown texts, which come last in `features`."""
        labelled = data.labelled.labels
        unknown = len(data.unknown_train) if self.settings.unknown_train else 0
        rows = np.r_[: len(labelled), len(features) - unknown : len(features)]
        labels = np.r_[labelled, np.full(unknown, data.n_known)]
        kept = TrainingRows.shuffled(features.take(rows), labels, data.n_known, self.seed)
        self.details["near-duplicates"] = len(rows) - len(kept.labels)
        return kept

    def fit_classifier(self, rows: TrainingRows, is_learned: Flags | None = None) -> HeldOutScores:
        """Fit `classifier_`. `is_learned` marks the rows on which their encoder was tuned."""
        if is_learned is None:
            is_learned = np.zeros(len(rows.labels), dtype=bool)
        self.classifier_, held_out, shares = fit_classifier(rows, self.settings, is_learned)
        self.details["shares"] = {name: round(share, 3) for name, share in shares.items()}
        return held_out

    def calibrate(self, rows: TrainingRows, truth: Ints, held_out: Scores) -> None:
        is_known = truth < rows.n_known
        known = held_out.take(is_known)
        if rows.is_templated(known.support):
            self.details["calibrated"] = False
            # How far a known text may lie from the rows was learned from templates too.
            unfaded = replace(self.classifier_.regression, support_radius=0)
            self.classifier_, self.floor_ = replace(self.classifier_, regression=unfaded), None
            budgeted = Calibration(known.unknown, self.settings.false_reject)
            usual = 1 - float(np.median(known.unknown))
            threshold = max(budgeted.threshold, 1 - _SHARE_OF_USUAL_SUPPORT * usual)
            self.calibration_ = replace(budgeted, fixed_threshold=threshold)
        else:
            self.floor_ = SupportFloor.fit(known)
            known = known._replace(unknown=self.floor_(known).clip(max=self.floor_.highest_known))
            self.calibration_ = Calibration(known.unknown, self.settings.false_reject)
        prior = log_shares(rows.labels, rows.n_known)
        self.confidence_ = Confidence.fit(known, truth[is_known], prior)
        self.held_out = Outcome(truth, rows.n_known, self._answer(held_out))

    def _answer(self, scores: Scores) -> OpenSetPrediction:
        if self.floor_:
            scores = scores._replace(unknown=self.floor_(scores))
        if not self.confidence_:
            return self.decide(scores.unknown, scores.classes)
        return self.confidence_.answer(scores, self.decide)
