"""`ostc-semi`: `ostc-fast`, which also learns from unlabelled text what unknown looks like."""

import numpy as np

from bolt_core.arrays import Floats
from bolt_core.training_set import TrainingSet
from bolt_encoders.features import Features
from bolt_encoders.text_ridge import TextRidge
from bolt_ostc.fast import OstcFast
from bolt_ostc.options import SemiSettings
from bolt_ostc.ridge_classifier import HeldOutScores, Scores
from bolt_ostc.traffic import learn_from_traffic
from bolt_ostc.training_rows import TrainingRows, unlabelled_sample

# With fewer rows of either kind, the two cannot be compared.
_LEAST_ROWS = 10
# The weights of the traffic model's outputs, beside the classifier's, at full trust.
_UNKNOWN_IN_SCORE, _BEST_CLASS_IN_SCORE, _CLASSES_IN_CLASSES = 1.6, 0.4, 0.3


class OstcSemi(OstcFast[SemiSettings]):
    """`ostc-fast` with one more regression, which learns from unlabelled text what is unknown.

    1. It guesses which of up to `most-rows` unlabelled texts are unknown. They are those that no
       class supports, and around which labelled rows are scarcer than is usual for their class.
    2. It evens out the guesses over similar texts, four times. Labelled rows that look as unknown
       count against the guesses around them.
    3. A regression learns the guesses, and its output is added to the score. The answer for a text
       still depends on that text alone.
    4. It places the threshold by doing all of this again without each tenth of the held-out rows.
       Those models know less than the final one, so it rejects a little less than its budget.

    The guesses mislead if the labelled rows are tidier than the traffic, since every untidy text
    then looks unknown. So two tests set a `trust` from 0 to 1, by which the new output is
    multiplied. The traffic must look more unknown than the labelled rows do. Its surely known
    texts must also be like the surely known labelled ones, in length and in how many labels lie
    around them. A result's `details` has the outcome. With no trust, or with examples that are all
    templates, the answers are those of `ostc-fast` under the same budget.

    A varied class that has a few labels and much of the traffic can pass both tests, and its texts
    are then rejected more often than the budget says. Label a random sample of the traffic if you
    can.
    """

    traffic_: TextRidge | None
    trust_: float

    def fit_features(self, data: TrainingSet, features: Features) -> None:
        rows = self.training_rows(data, features)
        held_out = self.fit_classifier(rows)
        self.traffic_, self.trust_ = None, 0
        given = features.take(slice(len(data.labelled) + len(data.unlabelled)))
        unlabelled = unlabelled_sample(
            given, len(data.labelled), self.seed, self.settings.most_rows
        )
        self.details["traffic"] = {"rows": len(unlabelled), "trust": 0}
        support = held_out.scores.support[held_out.truth < rows.n_known]
        is_enough = min(len(unlabelled), len(support)) >= _LEAST_ROWS
        # Beside templates, every text in other words would be learned as an unknown one.
        is_comparable = is_enough and not rows.is_templated(support)
        scores = self._learn(rows, unlabelled, held_out) if is_comparable else held_out.scores
        self.calibrate(rows, held_out.truth, scores)

    def scores(self, features: Features) -> Scores:
        scores = super().scores(features)
        return self._joined(scores, self.traffic_(features)) if self.traffic_ else scores

    def _learn(self, rows: TrainingRows, unlabelled: Features, held_out: HeldOutScores) -> Scores:
        """Learn from the traffic, and give the held-out scores that follow."""
        # The classifier has learned the examples of unknown texts, so they take no part here.
        known, is_known = np.flatnonzero(rows.labels < rows.n_known), held_out.truth < rows.n_known
        sets = [np.searchsorted(known, held_out.sets[each]) for each in np.flatnonzero(is_known)]
        model, of_known, trust = learn_from_traffic(
            rows.features.take(known) + unlabelled,
            rows.labels[known],
            sets,
            self.details["shares"]["ngrams"],
            self.settings.landmarks,
            self.seed,
        )
        figures = {"trust": trust.share, "evidence": trust.evidence, "shift": trust.shift}
        self.details["traffic"] |= {name: round(value, 2) for name, value in figures.items()}
        self.traffic_, self.trust_ = model if trust.share else None, trust.share
        firsts = np.array([members[0] for members in held_out.sets])
        outputs = np.empty((len(firsts), of_known.shape[1]), dtype=np.float32)
        outputs[is_known] = of_known
        outputs[~is_known] = model(rows.features.take(firsts[~is_known]))
        return self._joined(held_out.scores, outputs)

    def _joined(self, scores: Scores, outputs: Floats) -> Scores:
        classes, unknown = outputs[:, :-1], outputs[:, -1]
        evidence = _UNKNOWN_IN_SCORE * unknown + _BEST_CLASS_IN_SCORE * (1 - classes.max(axis=1))
        weight = self.trust_ * _CLASSES_IN_CLASSES
        return scores._replace(
            unknown=scores.unknown + self.trust_ * evidence,
            classes=(scores.classes + weight * classes) / (1 + weight),
        )
