"""`ostc-fast`: kernel ridge regression on frozen embeddings and character n-grams."""

import logging
from dataclasses import replace
from typing import TypeVar

import numpy as np

from bolt_core.arrays import Floats
from bolt_core.calibration import Calibration
from bolt_core.digest import content_order
from bolt_core.predictions import OpenSetPrediction, Outcome
from bolt_core.training_set import TrainingSet
from bolt_encoders.features import Features, TextFeatureMethod
from bolt_encoders.vectors import rank_within
from bolt_ostc.calibration import BudgetedMethod
from bolt_ostc.options import FastSettings
from bolt_ostc.ridge_classifier import HeldOutScores, RidgeClassifier, TrainingRows, fit_classifier

logger = logging.getLogger("bolt")

S = TypeVar("S", bound=FastSettings)

_MOST_ROWS_OF_A_TEMPLATE = 8
_UNCALIBRATED_THRESHOLD = 0.5


class OstcFast(TextFeatureMethod[S, OpenSetPrediction], BudgetedMethod[S]):
    """A `RidgeClassifier`, calibrated on its own held-out scores."""

    trains = False

    classifier_: RidgeClassifier

    def fit_features(self, data: TrainingSet, features: Features) -> None:
        rows = training_rows(data, features, self.seed)
        self.details["near-duplicates"] = len(features) - len(rows.labels)
        is_learned = np.zeros(len(rows.labels), dtype=bool)
        self.classifier_, held_out = fit_classifier(rows, self.settings, is_learned)
        self.calibrate(rows, held_out)

    def calibrate(self, rows: TrainingRows, held_out: HeldOutScores) -> None:
        truth, score, class_scores = held_out
        self.calibration_ = Calibration(score[truth < rows.n_known], self.settings.false_reject)
        if not rows.can_calibrate:
            logger.warning(
                "Each class is one template, so the rejection rate cannot be calibrated."
            )
            self.details["calibrated"] = False
            threshold = max(self.calibration_.threshold, _UNCALIBRATED_THRESHOLD)
            self.calibration_ = replace(self.calibration_, fixed_threshold=threshold)
        self.held_out = Outcome(truth, rows.n_known, self.decide(score, class_scores))

    def predict_features(self, features: Features) -> OpenSetPrediction:
        return self.decide(*self.classifier_(features))

    def embed_features(self, features: Features) -> Floats:
        return self.classifier_.blend(features)


def training_rows(data: TrainingSet, features: Features, seed: int) -> TrainingRows:
    """The labelled and unknown rows in random order, a few at most from each template."""
    labels = np.full(len(features), data.n_known)
    labels[: len(data.labelled)] = data.labelled.labels
    order = np.random.default_rng(seed).permutation(content_order(features.texts))
    templates = features.take(order).templates(within=labels[order])
    is_kept = rank_within(templates) < _MOST_ROWS_OF_A_TEMPLATE
    kept = order[is_kept]
    return TrainingRows(features.take(kept), labels[kept], templates[is_kept], data.n_known)
