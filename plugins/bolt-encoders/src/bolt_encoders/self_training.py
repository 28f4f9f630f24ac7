"""Guesses the classes of unlabelled texts from seeds: a name or a few examples for each class.

A text starts with the class whose seeds it and its neighbours resemble. A regression then learns
those guesses and corrects them, a few times over. The likeness to the seeds counts in every round,
so that no class drifts away from them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import norm
from scipy.special import softmax

from bolt_core.arrays import Floats, Ints
from bolt_encoders.features import Features
from bolt_encoders.fold_ridge import FoldRidge
from bolt_encoders.kernel_ridge import KernelRidge
from bolt_encoders.neighbours import neighbour_walk
from bolt_encoders.text_ridge import NgramExpert, TextKernel, TextRidge
from bolt_encoders.vectors import class_means, membership, unit

# The rest of the mean vector is kept, because it tells of the largest class.
_SHARE_CENTRED = 0.7
_SHARE_OF_VECTORS, _SHARPNESS, _RIDGE, _LANDMARKS = 0.55, 3.0, 0.7, 2048
# The more classes there are, the likelier a text is to share a word with a wrong one.
_CLASSES_WITH_FULL_WORDING = 7
_MOST_NEIGHBOURS, _WEIGHT_OF_NEIGHBOURS = 10, 0.75
_LEAST_SPREAD = 0.02
_MANY_SEEDS = 6
_ROUNDS = 8
# Of the likeness, in standard deviations, and of the regression's outputs, from 0 to 1.
_WEIGHT_OF_LIKENESS, _WEIGHT_OF_REGRESSION = 1.5, 20.0
# With this many rows a class, the regression gets half of its weight.
_ROWS_FOR_HALF_TRUST = 10
# At 1 all classes get the same size. The first pull is strong, so that each class gets a start.
_FIRST_PULL, _LATER_PULL, _BALANCING_STEPS = 0.9, 0.5, 15
_ROWS_OF_PRIOR = 2
# Learning its own guesses makes a model too sure of them, so the final chances are softened.
_TEMPERATURES = (0.5, 3.5)
_OUTPUT_IN_SUPPORT = 0.3


class Guesses(NamedTuple):
    """For each row, the chance of each class, supposing that it is of one, and its `support`.

    That is mostly its cosine to the closest class's seeds, and is low for a text of no class.
    """

    chances: Floats
    support: Floats


@dataclass(frozen=True, eq=False)
class Likeness:
    """How like each class's seeds a text is, in meaning and in wording."""

    linear: TextRidge
    offsets: Floats

    def __call__(self, features: Features) -> Floats:
        return self.linear(features) - self.offsets


@dataclass(frozen=True, eq=False)
class SeededClassifier:
    """It adds a text's likeness to each class's seeds to a regression on the guesses."""

    centres: Floats
    likeness: Likeness
    regression: TextRidge
    bias: Floats
    temperature: float

    def __call__(self, features: Features) -> Guesses:
        return self.guesses(features, self.likeness(features), self.regression(features))

    def guesses(self, features: Features, likeness: Floats, outputs: Floats) -> Guesses:
        chances = softmax((_logits(likeness, outputs) + self.bias) / self.temperature, axis=1)
        cosines = unit(features.vectors) @ self.centres.T
        return Guesses(chances, cosines.max(axis=1) + _OUTPUT_IN_SUPPORT * outputs.max(axis=1))


def guess_labels(
    features: Features, labels: Ints, seed: int = 0
) -> tuple[Guesses, SeededClassifier]:
    """Learn from `features`: the seeds, which have `labels` from 0 up, and then unlabelled rows.

    The guesses are for the unlabelled rows, each by a regression that has not learned that row.
    """
    seeds, classes = len(labels), int(labels.max()) + 1
    vectors, unlabelled = unit(features.vectors), features.take(slice(seeds, None))
    centres = unit(class_means(vectors[:seeds], labels, classes))
    mean = _SHARE_CENTRED * vectors.mean(axis=0)
    kernel = TextKernel.of(features, mean, 2 * classes, _SHARE_OF_VECTORS, _SHARPNESS)
    likeness = _likeness(kernel, centres, labels)
    own = likeness(unlabelled)
    anchors = _smoothed(own, kernel.vectors[seeds:], classes)

    order = np.random.default_rng(seed).permutation(len(features))
    landmarks = order[np.argsort(order >= seeds, kind="stable")][:_LANDMARKS]
    basis = kernel.basis(landmarks)
    ridge = FoldRidge.of(basis.coordinates, _RIDGE)
    trust = len(features) / (len(features) + _ROWS_FOR_HALF_TRUST * classes)
    given = np.eye(classes, dtype=np.float32)[labels]

    logits = _WEIGHT_OF_LIKENESS * anchors
    bias = balancing_bias(logits, _FIRST_PULL)
    for _ in range(_ROUNDS):
        targets = trust * np.vstack([given, softmax(logits + bias, axis=1)])
        logits = _logits(anchors, ridge.leave_one_out(targets)[seeds:])
        bias = balancing_bias(logits, _LATER_PULL)

    # A new text has no neighbours to smooth over, so the regression learns what they add.
    targets[seeds:] += _WEIGHT_OF_LIKENESS / _WEIGHT_OF_REGRESSION * (anchors - own)
    regression = kernel.model(landmarks, basis.landmark_weights(ridge.coefficients(targets)))
    temperature = float(np.interp(trust, (0, 1), _TEMPERATURES))
    classifier = SeededClassifier(centres, likeness, regression, bias, temperature)
    return classifier.guesses(unlabelled, own, ridge.leave_one_out(targets)[seeds:]), classifier


def balancing_bias(logits: Floats, pull: float) -> Floats:
    """What to add to each class's logits, to bring the classes' sizes nearer to each other.

    It is Sinkhorn's scaling with a soft limit on the columns, as in unbalanced optimal transport.
    """
    chances, scales = softmax(logits, axis=1), np.ones(logits.shape[1], dtype=np.float32)
    for _ in range(_BALANCING_STEPS):
        sizes = scales * ((1 / (chances @ scales)) @ chances) + _ROWS_OF_PRIOR
        scales = (scales * sizes.mean() / sizes) ** pull
    bias: Floats = np.log(scales)
    return bias


def _logits(likeness: Floats, outputs: Floats) -> Floats:
    return _WEIGHT_OF_LIKENESS * likeness + _WEIGHT_OF_REGRESSION * outputs


def _likeness(kernel: TextKernel, centres: Floats, labels: Ints) -> Likeness:
    """The likeness, scaled so that a text's usually has a deviation of 1 over the classes."""
    seeds, classes = len(labels), len(centres)
    # The seeds are too like themselves to set the scales, unless there is little else.
    rows = slice(seeds if len(kernel.vectors) > 2 * seeds else 0, None)
    meaning = kernel.vectors[rows] @ centres.T
    of_meaning = np.full(classes, 1 / _spread(meaning), dtype=np.float32)

    words: csr_array = membership(labels, classes) @ kernel.ngrams[:seeds]
    words.data /= np.repeat(norm(words, axis=1), np.diff(words.indptr))
    # An n-gram says less about a class, the more classes have it.
    words.data /= np.sqrt(np.bincount(words.indices)[words.indices])
    wording = (kernel.ngrams[rows] @ words.T).toarray()
    # Some seeds are made of common words, and should not win for that.
    damping = 1 / (wording.std(axis=0) + wording.std(axis=0).mean() + 1e-3)
    # Seeds in another script share no n-gram with the texts, which leaves nothing to scale by.
    weight = min(1, _CLASSES_WITH_FULL_WORDING / classes) ** 0.5 if wording.any() else 0
    of_wording = weight * damping / _spread(wording * damping)

    # Every text is more like many real examples than like a name, so the two kinds are put level.
    both, is_rich = meaning * of_meaning + wording * of_wording, np.bincount(labels) >= _MANY_SEEDS
    scales, offsets = np.ones((2, classes), dtype=np.float32)
    for kind in (is_rich, ~is_rich):
        if kind.any():
            offsets[kind], scales[kind] = both[:, kind].mean(), 1 / (both[:, kind].std() + 1e-3)
    scales /= _spread((both - offsets) * scales)
    linear = TextRidge(
        kernel.blend,
        KernelRidge(centres, 0, np.diag(of_meaning * scales)),
        NgramExpert.of(kernel.idf, words, np.diag(of_wording * scales)),
    )
    return Likeness(linear, offsets * scales)


def _spread(values: Floats) -> float:
    """How much a row's values usually differ from class to class."""
    return max(float(values.std(axis=1).mean()), _LEAST_SPREAD)


def _smoothed(values: Floats, vectors: Floats, classes: int) -> Floats:
    """The values mixed with those two steps away, over fewer neighbours than a class has rows."""
    count = min(_MOST_NEIGHBOURS, len(vectors) // (3 * classes))
    if not count:
        return values
    walk = neighbour_walk(vectors, count)
    nearby: Floats = walk @ (walk @ values)
    return (1 - _WEIGHT_OF_NEIGHBOURS) * values + _WEIGHT_OF_NEIGHBOURS * nearby
