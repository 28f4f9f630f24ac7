"""Finds the clusters that no class's name, description or few examples stand for."""

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_encoders.features import Features
from bolt_encoders.self_training import guess_labels
from bolt_encoders.vectors import class_means, unit

# A community is new if it is less than this share as near to every class as that class's nearest.
_SHARE_OF_NEAREST = 0.7


def start_from_seeds(features: Features, labels: Ints, found: Ints, seed: int) -> Floats:
    """Each row's chances of the known classes, and of the communities that are far from them all.

    The first rows of `features` are the seeds, which have `labels`. The others are in the
    communities `found`.
    """
    seeds, known = len(labels), int(labels.max()) + 1
    vectors = unit(features.vectors)
    centres = unit(class_means(vectors[seeds:], found, found.max() + 1))
    cosines = centres @ unit(class_means(vectors[:seeds], labels, known)).T
    # A class that the traffic lacks has no near community, and must not claim a far one.
    nearest = np.maximum(cosines.max(axis=0), np.median(cosines.max(axis=0)).clip(min=1e-3))
    nearness = (cosines / nearest).max(axis=1)
    new = np.flatnonzero(nearness < _SHARE_OF_NEAREST)
    of_new = found[:, None] == new
    of_known = guess_labels(features, labels, seed)[0].chances * ~of_new.any(axis=1)[:, None]
    chances: Floats = np.vstack([np.eye(known + len(new))[labels], np.hstack([of_known, of_new])])
    return chances
