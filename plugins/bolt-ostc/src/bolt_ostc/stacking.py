"""Weighs several sets of class outputs by the log loss of their softmax on held-out rows."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from bolt_core.arrays import Floats, Ints


def softmax_weights(
    outputs: Sequence[Floats], truth: Ints, usual: Sequence[float], spread: Sequence[float]
) -> Floats:
    """The weights whose sum of (row, class) `outputs` best predicts `truth`.

    Only the last weight may be negative. Each has a normal prior, with a mean in `usual` and a
    deviation in `spread`, which decides where the rows are few or all of them are right.
    """
    stacked, rows = np.stack(np.broadcast_arrays(*outputs)), np.arange(len(truth))
    means, variances = np.array(usual), np.square(spread)

    def loss(weights: Floats) -> tuple[float, Floats]:
        logs = log_softmax(np.tensordot(weights.astype(stacked.dtype), stacked, 1), axis=1)
        errors = np.exp(logs)
        errors[rows, truth] -= 1
        pull = (weights - means) / variances
        value = (weights - means) @ pull / 2 - logs[rows, truth].sum(dtype=float)
        return value, np.tensordot(stacked, errors, 2) + pull

    bounds = [(0, None)] * (len(means) - 1) + [(None, None)]
    best: Floats = minimize(loss, means, jac=True, bounds=bounds, options={"ftol": 1e-6}).x
    return best
