"""The classifier of our own methods, as a function of features: a weighted sum of experts."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from bolt_core.arrays import Flags, Floats, Ints
from bolt_encoders.blend import Blend
from bolt_encoders.features import Features
from bolt_encoders.kernel import Rows
from bolt_encoders.kernel_ridge import KernelRidge, KernelRidgeSolver, Outputs
from bolt_encoders.text_ridge import NgramExpert, ngram_idf
from bolt_encoders.vectors import class_means, rank_within, unit
from bolt_ostc.class_scales import class_scales
from bolt_ostc.experts import LayerExpert, centred, layer_scaling, standardised
from bolt_ostc.nearness import Nearness
from bolt_ostc.options import FastSettings
from bolt_ostc.stacking import softmax_weights
from bolt_ostc.training_rows import TrainingRows

_FADING, _LAYER_SHARPNESS = 0.03, 2
# The softmax weights that are expected of the vectors, the n-grams and the inner layers.
_USUAL_WEIGHTS, _SPREAD = (5.0, 4.0, 1.0), 2.0
_LEAST_SHARE_OF_LAYERS = 0.05
_MEAN_ERRORS, _NEARNESS_WEIGHTS = (0.2, 0.7), (0, 0.35)
# Outputs are divided by this power of a class's scale. The whole of it would cost accuracy.
_SCALE_POWER = 0.5


class Scores(NamedTuple):
    """For each row, how unknown it is, its class outputs, and the highest output's raw value."""

    unknown: Floats
    classes: Floats
    support: Floats

    def take(self, rows: Ints | Flags) -> Self:
        return type(self)(*(column[rows] for column in self))


class HeldOutScores(NamedTuple):
    """Sets of training rows, and the label and scores of each one's first row without the set."""

    sets: list[Ints]
    truth: Ints
    scores: Scores


@dataclass(frozen=True, eq=False)
class RidgeClassifier:
    """Ridge regressions whose outputs add up to a score for each class, and for unknown.

    `regression` reads the encoder's vectors, through `blend`.
    """

    blend: Blend
    regression: KernelRidge
    ngrams: NgramExpert | None
    layers: LayerExpert | None
    scales: Floats
    score_power: float
    nearness: Nearness | None
    nearness_weight: float

    def __call__(self, features: Features) -> Scores:
        outputs = np.empty((len(features), self.regression.weights.shape[1]), dtype=np.float32)
        fade, nearness = np.zeros((2, len(features)), dtype=np.float32)
        for rows, block in features.blocks(len(self.regression.landmarks)):
            vectors = self.blend(block)
            outputs[rows], fade[rows] = self.regression.outputs(vectors)
            outputs[rows] += sum(expert(block) for expert in (self.ngrams, self.layers) if expert)
            if self.nearness:
                nearness[rows] = self.nearness(vectors)
        return self.scores(Outputs(outputs, fade), self.scales, nearness)

    def scores(self, outputs: Outputs, scales: Floats, nearness: Floats) -> Scores:
        support = outputs.fade * outputs.values[:, : len(self.scales)].max(axis=1)
        values, weight = _for_known_classes(outputs.values, len(self.scales)), self.nearness_weight
        scaled = outputs.fade[:, None] * values / scales**self.score_power
        unknown = 1 - scaled.max(axis=1)
        if scaled.shape[1] > 1:
            # A text torn between two known classes is still a known text.
            unknown -= weight * np.partition(scaled, -2, axis=1)[:, -2].clip(min=0)
        unknown = (1 - weight) * unknown + weight * (1 - nearness)
        return Scores(unknown, values / scales**_SCALE_POWER, support)


def fit_classifier(
    rows: TrainingRows, settings: FastSettings, is_learned: Flags
) -> tuple[RidgeClassifier, HeldOutScores, dict[str, float]]:
    """Fit on all of `rows`, and give the share of each expert too.

    `is_learned` marks the rows on which their encoder was tuned.
    """
    features, labels, n_known = rows.features, rows.labels, rows.n_known
    landmarks = rows.landmarks(settings.landmarks)
    left_out = rows.calibration_sets(landmarks, is_learned)
    judged = [members[0] for members in left_out]
    truth = labels[judged]
    is_known = truth < n_known
    # Rows that the encoder has learned score too well to stand for new texts.
    is_fair = ~is_learned[judged] | is_learned[judged][is_known].all()

    def solve(
        view: Rows, landmarks: Ints, sharpness: float, fading: float = 0
    ) -> tuple[KernelRidge, Outputs]:
        solver = KernelRidgeSolver(view, labels, left_out, sharpness, settings.ridge, fading, True)
        return solver.solve_with(landmarks) if len(landmarks) else solver.solve()

    blend = centred(class_means(unit(features.vectors), labels, n_known + 1)[:-1].mean(axis=0))
    vectors = blend(features)
    idf = ngram_idf(features.ngrams[rank_within(rows.templates) == 0], n_known + 1)
    solved = {
        "vectors": solve(vectors, landmarks, settings.sharpness, _FADING),
        "ngrams": solve(idf.of_seen(features.ngrams), landmarks, 0),
    }
    mean, deviation = layer_scaling(features.layers)
    if len(mean):
        # The layers are the widest view by far, and do as well with half of the landmarks.
        fewer = landmarks[: len(landmarks) // 2]
        layers = standardised(features.layers, mean, deviation)
        solved["layers"] = solve(layers, fewer, _LAYER_SHARPNESS)

    held_out = {name: outputs.values for name, (_, outputs) in solved.items()}
    counted = is_known & is_fair
    shares = _shares(
        {name: values[counted, :n_known] for name, values in held_out.items()},
        truth[counted],
        log_shares(labels, n_known),
        settings.wording,
    )
    weighted = {
        name: replace(solved[name][0], weights=share * solved[name][0].weights)
        for name, share in shares.items()
    }
    outputs = np.sum([share * held_out[name] for name, share in shares.items()], axis=0)

    nearness, own_nearness = None, np.zeros(len(outputs), np.float32)
    nearness_weight = settings.nearness
    if nearness_weight is None:
        nearness_weight = _nearness_weight(outputs[counted, :n_known], truth[counted])
    if nearness_weight:
        nearness, own_nearness = Nearness.fit(vectors, labels, n_known, left_out)
    sizes = np.bincount(labels)[:n_known]
    scales, known_scales = class_scales(outputs[is_known, :n_known], truth[is_known], sizes)
    own_scales = np.tile(scales, (len(truth), 1))
    own_scales[is_known] = known_scales
    classifier = RidgeClassifier(
        blend,
        weighted["vectors"],
        NgramExpert.of(idf, weighted["ngrams"].landmarks, weighted["ngrams"].weights),
        LayerExpert(mean, deviation, weighted["layers"]) if "layers" in shares else None,
        scales,
        _SCALE_POWER,
        nearness,
        nearness_weight,
    )
    fade = solved["vectors"][1].fade
    scores = classifier.scores(Outputs(outputs, fade), own_scales, own_nearness).take(is_fair)
    fair_sets = [left_out[position] for position in np.flatnonzero(is_fair)]
    return classifier, HeldOutScores(fair_sets, truth[is_fair], scores), shares


def log_shares(labels: Ints, n_known: int) -> Floats:
    """The logarithm of each known class's size, against that of an average row's class."""
    sizes = np.bincount(labels)[:n_known]
    logs: Floats = (np.log(sizes) - np.average(np.log(sizes), weights=sizes)).astype(np.float32)
    return logs


def _shares(
    held_out: dict[str, Floats], truth: Ints, prior: Floats, ngram_share: float | None
) -> dict[str, float]:
    """Each expert's share of the outputs. The inner layers get none, unless they earn some."""
    count = len(held_out)
    usual, spread = [*_USUAL_WEIGHTS[:count], 0], [_SPREAD] * count + [0.5]
    weights = softmax_weights([*held_out.values(), prior], truth, usual, spread)[:count] + 1e-6
    shares = dict(zip(held_out, (weights / weights.sum()).tolist(), strict=True))
    if shares.get("layers", 1) < _LEAST_SHARE_OF_LAYERS:
        del shares["layers"]
    if ngram_share is not None:
        shares["ngrams"] = (
            (sum(shares.values()) - shares["ngrams"]) * ngram_share / (1 - ngram_share)
        )
    return {name: share / sum(shares.values()) for name, share in shares.items()}


def _nearness_weight(held_out: Floats, truth: Ints) -> float:
    """The more the known classes are confused, the less a low output says that a text is new."""
    sizes = np.bincount(truth)
    errors = np.bincount(truth, held_out.argmax(axis=1) != truth)[sizes > 0] / sizes[sizes > 0]
    return float(np.interp(errors.mean(), _MEAN_ERRORS, _NEARNESS_WEIGHTS))


def _for_known_classes(outputs: Floats, n_known: int) -> Floats:
    """Examples of unknown texts are one more class, whose output counts against the others."""
    against = np.maximum(outputs[:, n_known:], 0).sum(axis=1, keepdims=True)
    support: Floats = outputs[:, :n_known] - against
    return support
