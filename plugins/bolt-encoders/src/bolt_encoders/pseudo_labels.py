"""Guesses which unlabelled texts are unknown, and the class of the others.

A text is probably unknown if the classifier doubts it and labelled rows are scarce around it.
Such guesses are noisy, so a regression evens them out over similar texts, a few times over.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit, softmax

from bolt_core.arrays import Floats, Ints
from bolt_encoders.fold_ridge import FoldRidge
from bolt_encoders.vectors import balancing_weights

_ROUNDS = 4
_RIDGE_ON_LABELS = 0.3
_TEMPERATURE = 0.08
# A text this many deviations above the labelled rows is as likely unknown as known.
_EVEN_ODDS, _STEEPNESS = 1.5, 2.0
# Past this share of unknown texts in the traffic, half of the excess in log odds is added.
_USUAL_SHARE = 0.25
_WEIGHT_OF_DOUBT, _WEIGHT_OF_SCARCITY = 0.5, 0.3
# Labelled rows that look as unknown show where the guesses are false, and count against them.
# Together they weigh this share of the unlabelled rows, and each at most as so many.
_WEIGHT_OF_LABELLED, _MOST_WEIGHT = 0.5, 5
# A class's usual scarcity is shrunk, as if it had this many more rows of the overall mean.
_ROWS_OF_PRIOR = 5


@dataclass(frozen=True, eq=False)
class Signs:
    """What is known of each row before any guess is evened out. Labelled rows come first.

    `doubt` is how little the classes support a row, `scarcity` how few labelled rows lie around
    it, and `unknown` the first guess from both. `outputs` are the classifier's, a column a class.
    No row's own label counts.
    """

    doubt: Floats
    scarcity: Floats
    unknown: Floats
    outputs: Floats


@dataclass(frozen=True, eq=False)
class PseudoLabeller:
    """Two regressions on rows of which the first have `labels`: on those alone, and on all."""

    labels: Ints
    roots: Floats
    classifier: FoldRidge
    smoother: FoldRidge

    @classmethod
    def of(cls, smoother: FoldRidge, labels: Ints) -> Self:
        # Rows and targets scaled by the roots of their weights make every class weigh the same.
        roots = np.sqrt(balancing_weights(labels))[:, None]
        classifier = FoldRidge.of(smoother.rows[: len(labels)] * roots, _RIDGE_ON_LABELS)
        return cls(labels, roots, classifier, smoother)

    def learn(self, fold: Ints) -> tuple[Floats, Signs]:
        """Coefficients for each class and for unknown, learned without the labelled rows `fold`."""
        classifier, smoother = self.classifier.without(fold), self.smoother.without(fold)
        labelled, present = len(self.labels), np.delete(np.arange(len(self.labels)), fold)
        is_unlabelled = np.arange(len(smoother.rows)) >= labelled

        def smoothed(values: Floats) -> Floats:
            return smoother.leave_one_out(values[:, None])[:, 0]

        def standard(values: Floats) -> Floats:
            deviations: Floats = (values - values[present].mean()) / (values[present].std() + 1e-6)
            return deviations

        def guesses(evidence: Floats) -> Floats:
            odds = _STEEPNESS * (standard(evidence) - _EVEN_ODDS)
            share = expit(odds[labelled:]).mean().clip(_USUAL_SHARE, 0.99)
            odds[labelled:] += (logit(share) - logit(_USUAL_SHARE)) / 2
            chances: Floats = expit(odds)
            return chances

        one_hot = np.eye(self.labels.max() + 1, dtype=np.float32)[self.labels]
        coefficients = classifier.coefficients(targets := one_hot * self.roots)
        of_labelled = classifier.held_out(coefficients, targets) / self.roots
        of_unlabelled = smoother.rows[labelled:] @ coefficients
        outputs = np.vstack([of_labelled, of_unlabelled])
        doubt = standard(-np.linalg.norm(outputs.clip(min=0), axis=1))
        classes = np.vstack([one_hot, softmax(of_unlabelled / _TEMPERATURE, axis=1)])

        surplus = is_unlabelled - is_unlabelled.sum() / (len(doubt) - len(fold))
        raw_scarcity = smoothed(surplus)
        # A class that is commoner in the traffic than among the labels is not new for that.
        own = one_hot[present]
        usual = (raw_scarcity[present] - raw_scarcity[present].mean()) @ own
        scarcity = standard(smoothed(surplus - classes @ (usual / (own.sum(0) + _ROWS_OF_PRIOR))))

        unknown = guesses(doubt + scarcity)
        signs = Signs(doubt, raw_scarcity, unknown, outputs)
        against = min(_WEIGHT_OF_LABELLED * is_unlabelled.sum() / labelled, _MOST_WEIGHT)
        weights = np.where(is_unlabelled, 1, -against)
        for _ in range(_ROUNDS):
            nearby = standard(smoothed(weights * unknown))
            unknown = guesses(nearby + _WEIGHT_OF_DOUBT * doubt + _WEIGHT_OF_SCARCITY * scarcity)
        classes[labelled:] *= 1 - unknown[labelled:, None]
        return smoother.coefficients(np.column_stack([classes, weights * unknown])), signs
