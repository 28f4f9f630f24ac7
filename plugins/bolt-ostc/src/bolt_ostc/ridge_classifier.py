"""The classifier of `ostc-fast` and `ostc-tuned`, as a function of features."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bolt_core.arrays import Flags, Floats, Ints
from bolt_core.errors import BoltError
from bolt_encoders.blend import Blend
from bolt_encoders.features import Features
from bolt_encoders.kernel_ridge import KernelRidge, KernelRidgeSolver
from bolt_encoders.ngrams import NgramWeights
from bolt_encoders.vectors import class_means, rank_within, unit
from bolt_ostc.class_scales import class_scales
from bolt_ostc.nearness import Nearness
from bolt_ostc.options import FastSettings

_MOST_CALIBRATION_ROWS = 3000
_LEAST_LANDMARKS_A_CLASS = 5
_MOST_SHARED = 0.3
_FADING = 0.05
# Outputs are divided by these powers of a class's scale. The whole of it would cost accuracy.
_SCALE_POWER_IN_SCORE, _SCALE_POWER_IN_CHOICE = 1.1, 0.5


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """Features with their labels and template ids. The label `n_known` marks an unknown text."""

    features: Features
    labels: Ints
    templates: Ints
    n_known: int

    @property
    def can_calibrate(self) -> bool:
        """Whether some known class has a second template, which can be held out."""
        return len(np.unique(self.templates[self.labels < self.n_known])) > self.n_known


class HeldOutScores(NamedTuple):
    """The labels of some training rows, and their scores by a model fitted without them."""

    truth: Ints
    score: Floats
    class_scores: Floats


@dataclass(frozen=True, eq=False)
class RidgeClassifier:
    """A kernel ridge regression that scores each class, and how unknown a text is."""

    blend: Blend
    regression: KernelRidge
    scales: Floats
    nearness: Nearness | None
    nearness_weight: float

    def __call__(self, features: Features) -> tuple[Floats, Floats]:
        """Each row's unknown score, and its class scores."""
        outputs = np.empty((len(features), self.regression.weights.shape[1]), dtype=np.float32)
        nearness = np.zeros(len(features), dtype=np.float32)
        for rows, block in features.blocks(len(self.regression.landmarks)):
            blended = self.blend(block)
            outputs[rows] = self.regression(blended)
            if self.nearness:
                nearness[rows] = self.nearness(blended)
        outputs = _for_known_classes(outputs, len(self.scales))
        return _scores(outputs, self.scales, nearness, self.nearness_weight)


def fit_classifier(
    rows: TrainingRows, settings: FastSettings, is_learned: Flags
) -> tuple[RidgeClassifier, HeldOutScores]:
    """Fit on all of `rows`. `is_learned` marks those on which their encoder was tuned."""
    features, labels, n_known = rows.features, rows.labels, rows.n_known
    means = class_means(unit(features.vectors), labels, n_known + 1)[:-1]
    ngrams = NgramWeights.fit(features.ngrams[rank_within(rows.templates) == 0])
    blend = Blend(_excess(means.mean(axis=0)), ngrams, settings.wording)
    blended = blend(features)

    landmarks = _choose_landmarks(labels, settings.landmarks)
    left_out = _calibration_sets(labels, n_known, rows.templates, landmarks, is_learned)
    solver = KernelRidgeSolver(
        blended, labels, left_out, settings.sharpness, settings.ridge, _FADING
    )
    regression, outputs = (
        solver.solve_with(blended[landmarks]) if len(landmarks) else solver.solve()
    )
    if not rows.can_calibrate:
        regression = replace(regression, support_radius=0)
    outputs = _for_known_classes(outputs, n_known)
    nearness, own_nearness = None, np.zeros(len(outputs), np.float32)
    if settings.nearness:
        nearness, own_nearness = Nearness.fit(blended, labels, n_known, left_out)

    judged = [members[0] for members in left_out]
    truth = labels[judged]
    is_known = truth < n_known
    scales, known_scales = class_scales(outputs[is_known], truth[is_known])
    own_scales = np.tile(scales, (len(truth), 1))
    own_scales[is_known] = known_scales
    score, class_scores = _scores(outputs, own_scales, own_nearness, settings.nearness)
    # Rows that the encoder has learned score too well to stand for new texts.
    is_fair = ~is_learned[judged] | is_learned[judged][is_known].all()
    held_out = HeldOutScores(truth[is_fair], score[is_fair], class_scores[is_fair])
    return RidgeClassifier(blend, regression, scales, nearness, settings.nearness), held_out


def _for_known_classes(outputs: Floats, n_known: int) -> Floats:
    """Examples of unknown texts are one more class, whose output counts against the others."""
    against = np.maximum(outputs[:, n_known:], 0).sum(axis=1, keepdims=True)
    support: Floats = outputs[:, :n_known] - against
    return support


def _scores(
    outputs: Floats, scales: Floats, nearness: Floats, nearness_weight: float
) -> tuple[Floats, Floats]:
    scaled = outputs / scales**_SCALE_POWER_IN_SCORE
    score: Floats = 1 - scaled.max(axis=1)
    if nearness_weight:
        if scaled.shape[1] > 1:
            # A text torn between two known classes is still a known text.
            score -= nearness_weight * np.partition(scaled, -2, axis=1)[:, -2].clip(min=0)
        score = (1 - nearness_weight) * score + nearness_weight * (1 - nearness)
    return score, outputs / scales**_SCALE_POWER_IN_CHOICE


def _excess(mean: Floats) -> Floats:
    """The part of the mean vector to take away, so that texts are not all alike.

    Encoders such as BERT give any two texts a high cosine. Taking the whole mean would remove
    the user's domain too, and with it what tells an off-topic text from a known one.
    """
    shared = float(np.clip(mean @ mean, 1e-6, 1))
    kept = np.sqrt(_MOST_SHARED / (1 - _MOST_SHARED) * (1 - shared) / shared)
    return mean * max(0.0, 1 - float(kept))


def _choose_landmarks(labels: Ints, count: int) -> Ints:
    """Rows to approximate with, or none where the exact solution costs no more."""
    is_needed = rank_within(labels) < _LEAST_LANDMARKS_A_CLASS
    count = max(count, int(is_needed.sum()))
    return np.argsort(~is_needed, kind="stable")[: count if len(labels) > 2 * count else 0]


def _calibration_sets(
    labels: Ints, n_known: int, templates: Ints, landmarks: Ints, is_learned: Flags
) -> list[Ints]:
    """Sets of rows to leave out together, so that no row is judged by its own near-duplicate."""
    class_sizes = np.bincount(labels)
    for groups in (templates, np.arange(len(labels))):
        by_group = np.argsort(groups, kind="stable")
        # A landmark stays in the model when it is left out, which no new text can count on.
        by_group = by_group[~np.isin(groups[by_group], groups[landmarks])]
        sets = np.split(by_group, np.flatnonzero(np.diff(groups[by_group])) + 1)
        # Leaving out a whole class would score an unknown text, not a known one.
        usable = [rows for rows in sets if len(rows) and len(rows) < class_sizes[labels[rows[0]]]]
        usable.sort(key=lambda rows: bool(is_learned[rows[0]]))
        known = [rows for rows in usable if labels[rows[0]] < n_known]
        unknown = [rows for rows in usable if labels[rows[0]] == n_known]
        if known:
            return [*known[:_MOST_CALIBRATION_ROWS], *unknown[:_MOST_CALIBRATION_ROWS]]
    raise BoltError("Every class has one example. Setting a threshold needs a class with two.")
