"""Scales that put classes with low outputs on a par with classes with high ones.

Without them a small or varied class takes most of the rejections, and the false-rejection rate
moves with how common that class is in the traffic.
"""

import numpy as np

from bolt_core.arrays import Floats, Ints

_LEAST_SCALE = 0.2
# How a scale rises with the logarithm of its class's size, and how firmly that is assumed.
_USUAL_SLOPE, _SLOPE_PRECISION = 0.25, 3


def class_scales(held_out: Floats, truth: Ints, sizes: Ints | None = None) -> tuple[Floats, Floats]:
    """Each class's usual output for its own rows, as a multiple of the overall usual output.

    A class with few held-out rows, or none, gets what is usual for classes of its size, if
    `sizes` are given. The second result has the scales for each held-out row, without that row.
    """
    rows, classes = np.arange(len(truth)), held_out.shape[1]
    own = held_out[rows, truth]
    own = own / own.mean() if own.mean() > 0 else np.ones_like(own)
    expected, of_rows = _by_size(own, truth, np.ones(classes, int) if sizes is None else sizes)
    # Each class starts with one row that is as expected, which is all that a class of one row has.
    surplus = own - of_rows
    totals = np.bincount(truth, surplus, minlength=classes)
    counts = np.bincount(truth, minlength=classes) + 1
    scales = expected + totals / counts
    by_row = np.tile(scales, (len(truth), 1))
    by_row[rows, truth] = of_rows + (totals[truth] - surplus) / (counts[truth] - 1)
    return np.maximum(scales, _LEAST_SCALE), np.maximum(by_row, _LEAST_SCALE)


def _by_size(own: Floats, truth: Ints, sizes: Ints) -> tuple[Floats, Floats]:
    """The scale of each class and of each held-out row, on a line fitted to the log sizes."""
    # A held-out row was judged by a class that lacked it.
    logs = np.log(np.maximum(sizes[truth] - 1, 1))
    offsets = logs - logs.mean()
    rise = offsets @ (own - 1) + _SLOPE_PRECISION * _USUAL_SLOPE
    slope = max(rise / (offsets @ offsets + _SLOPE_PRECISION), 0)
    return 1 + slope * (np.log(sizes) - logs.mean()), 1 + slope * offsets
