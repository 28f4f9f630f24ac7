"""A regression on labelled rows and unlabelled traffic, with outputs for each class and unknown."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_encoders.features import Features
from bolt_encoders.fold_ridge import FoldRidge
from bolt_encoders.pseudo_labels import PseudoLabeller
from bolt_encoders.text_ridge import TextKernel, TextRidge
from bolt_encoders.trust import Trust
from bolt_encoders.vectors import unit

_FOLDS = 10
_SHARPNESS, _RIDGE = 2.0, 1.2


class Learned(NamedTuple):
    """A model, its outputs for held-out labelled rows, and how far to trust it."""

    model: TextRidge
    held_out: Floats
    trust: Trust


def learn_from_traffic(
    features: Features,
    labels: Ints,
    sets: Sequence[Ints],
    ngram_share: float,
    landmarks: int,
    seed: int,
) -> Learned:
    """Learn from `features`: the rows that have `labels`, and then the unlabelled ones.

    The held-out outputs are those of the first row of each of `sets`. A labelled row sways the
    guesses around it, so all of them are made again without each fold of the sets.
    """
    # The n-grams' kernel is the fainter, and needs more weight here than it has in the classifier.
    count, share = len(features), (1 - ngram_share) ** 2
    centre = unit(features.vectors).mean(axis=0)
    kernel = TextKernel.of(features, centre, int(labels.max()) + 2, share, _SHARPNESS)
    chosen = np.random.default_rng(seed).permutation(count)
    chosen = chosen[: landmarks if count > 1.5 * landmarks else count]
    basis = kernel.basis(chosen)

    labeller = PseudoLabeller.of(FoldRidge.of(basis.coordinates, _RIDGE), labels)
    coefficients, signs = labeller.learn(np.zeros(0, dtype=np.int64))
    trust = Trust.of(signs, np.array([len(text) for text in features.texts], float), len(labels))
    weights = basis.landmark_weights(coefficients)
    model = kernel.model(chosen, weights)

    held_out = np.zeros((len(sets), weights.shape[1]), dtype=np.float32)
    for first in range(min(_FOLDS, len(sets)) if trust.share else 0):
        fold = sets[first::_FOLDS]
        judged = basis.coordinates[[members[0] for members in fold]]
        held_out[first::_FOLDS] = judged @ labeller.learn(np.concatenate(fold))[0]
    return Learned(model, held_out, trust)
