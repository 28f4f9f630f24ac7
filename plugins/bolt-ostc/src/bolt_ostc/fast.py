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
    """An open-set classifier made of ridge regressions, which trains no encoder.

    1. Three ridge regressions each learn one class against the rest, with every class weighing the
       same. One reads the encoder's vectors through a kernel. One reads the TF-IDF of character
       n-grams, which catch names and jargon. One reads the encoder's inner layers, which know the
       form of a text better than its topic. A class's output is near 1 among its rows, and near 0
       for an unrelated text. Past twice `landmarks` rows, Nyström's approximation keeps the time
       linear.
    2. Up to 3,000 rows get the outputs that they would have had without being learned, in closed
       form. Each row is left out together with its near-duplicates. Train and dev rows are pooled.
    3. The log loss of those held-out outputs weighs the three regressions. A result's `details`
       has the `shares`, and `wording` fixes that of the n-grams.
    4. The score is 1 minus the highest output. Small and varied classes get low outputs, so each
       is partly scaled by what is usual for its class, or for classes of that size. Outputs fade
       for a text that is farther from every row than 97% of held-out rows are. The more the known
       classes are confused, the more the score rests on `nearness`, which is the text's cosine to
       the closest class centre and rows.
    5. The threshold is the quantile of the held-out scores that rejects the share `false-reject`
       of known texts. A text with no support for any class scores above every held-out row, so it
       is rejected under any budget but 0.
    6. The nearest class comes from a softmax of the outputs, with the classes' sizes half ignored.
       That gives up a little accuracy on the large classes for more on the small ones.
    7. The confidence is that class's probability, lowered for a high score. It is then scaled so
       that four in five of the held-out known rows with a confidence of 0.8 are right.

    At least one class needs two rows. With few rows, the share that is rejected can be far from
    the budget. If the rows are all templates, no share is promised, and only texts that are far
    from every class are rejected.
    """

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
