"""Estimates how many classes there are."""

import math

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_core.predictions import NONE, ClusterPrediction, Outcome
from bolt_encoders.neighbours import neighbour_walk
from bolt_encoders.vectors import unit
from bolt_gcd.metrics import accuracy
from bolt_gcd.smoothing import neighbour_count, smooth
from bolt_gcd.ward import agglomerate, small_groups

_ROWS_A_GROUP = 15
_GROUP_LIMITS = (60, 1000)
# A merge joins distinct classes when it costs this much for each row of an average cluster.
_COST_OF_JOINING_CLASSES = 0.17
# How far labels may move that first guess, as a deviation of the count's logarithm.
_GUESS_SPREAD = 0.35
_ACCURACY_POINTS_THAT_MATTER = 1.5
_CUTS_TRIED = 60


def estimate_class_count(rows: Floats, labels: Ints, rng: np.random.Generator) -> int:
    """Cut a Ward hierarchy of unit `rows` at the grain of the known classes, if there are any.

    `labels` is `NONE` for an unlabelled row. The hierarchy itself is built without them.
    """
    groups = small_groups(rows, int(np.clip(len(rows) // _ROWS_A_GROUP, *_GROUP_LIMITS)), rng)
    levels = list(agglomerate(rows, groups))
    guess = next(
        level.count
        for level in levels
        if level.cost > _COST_OF_JOINING_CLASSES * len(rows) / level.count
    )
    labelled = labels != NONE
    known = int(labels.max()) + 1
    if known < 2 or len(levels) <= known:
        return max(guess, known)

    counts = np.unique(np.geomspace(known, len(levels), _CUTS_TRIED).round().astype(int))
    cuts = (levels[-count].owner[groups[labelled]] for count in counts)
    agreement = np.array(
        [accuracy(Outcome(labels[labelled], known, ClusterPrediction(cut, cut))) for cut in cuts]
    )
    belief = agreement / _ACCURACY_POINTS_THAT_MATTER - np.log(counts / guess) ** 2 / (
        2 * _GUESS_SPREAD**2
    )
    return round(math.exp(np.average(np.log(counts), weights=np.exp(belief - belief.max()))))


def count_from_features(features: Floats, labels: Ints, seed: int, most: int | None) -> int:
    """Estimate the class count, up to `most`, from vectors that have not been smoothed."""
    rows = unit(features - features.mean(axis=0))
    walk = neighbour_walk(rows, neighbour_count(len(rows), int(labels.max()) + 1))
    count = estimate_class_count(smooth(rows, walk), labels, np.random.default_rng(seed))
    return min(count, most or count)
