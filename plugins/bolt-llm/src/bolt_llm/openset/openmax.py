"""OpenMax: each high logit gives up to unknown as much as its class mean is improbably far."""

import warnings

import numpy as np
from pytorch_ood.detector.openmax.libnotmr import LibNotMR
from scipy.spatial.distance import cdist

from bolt_core.arrays import Floats
from bolt_encoders.vectors import class_means
from bolt_llm.openset.detector import Detector, Reference, Score
from bolt_llm.openset.options import OpenMaxSettings
from bolt_ostc.scorers.logits import probabilities


def unknown_probability(logits: Floats, outlier_chances: Floats, revised: int) -> Floats:
    revised = min(revised, logits.shape[1])
    ranks = np.argsort(np.argsort(-logits, axis=1), axis=1)
    given_up = logits * outlier_chances * np.maximum(revised - ranks, 0) / revised
    return probabilities(np.column_stack([logits - given_up, given_up.sum(axis=1)]))[:, -1]


class OpenMax(Detector[OpenMaxSettings]):
    """The Weibull fits are pytorch-ood's.

    Its own scoring measures distances only to classes that win somewhere in the batch, which
    would make a text's score depend on its company.
    """

    def fit_score(self, reference: Reference) -> Score:
        count = reference.logits.shape[1]
        is_correct = reference.logits.argmax(axis=1) == reference.labels
        # A class that is never predicted correctly has only its wrong rows to go by.
        is_used = is_correct | ~np.isin(reference.labels, reference.labels[is_correct])
        logits, labels = reference.logits[is_used], reference.labels[is_used]
        means = class_means(logits, labels, count)
        distances = cdist(logits, means)
        tails = [LibNotMR(self.settings.tail) for _ in range(count)]
        for label, tail in enumerate(tails):
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                tail.fit_high(distances[labels == label, label])

        def score(logits: Floats) -> Floats:
            by_class = zip(tails, cdist(means, logits), strict=True)
            # The fitted shapes are so steep that a far text overflows to a chance of exactly 1.
            with np.errstate(over="ignore"):
                chances = np.column_stack([tail.w_score(far) for tail, far in by_class])
            return unknown_probability(logits, chances, self.settings.revised)

        return lambda outputs: score(outputs.logits)
