"""Thresholds from the scores of known-class rows alone."""

import numpy as np

from bolt_core.arrays import Floats


def rejection_threshold(known_scores: Floats, false_reject: float) -> float:
    """The score that a new known text exceeds with probability `false_reject`.

    A new score falls above the k-th lowest of n with probability 1 - k / (n + 1), which is the
    Weibull plotting position. The usual quantile would reject too much when n is small.
    """
    if false_reject == 0:
        return float(np.finfo(np.float32).max)
    return float(np.quantile(known_scores, 1 - false_reject, method="weibull"))
