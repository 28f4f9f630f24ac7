"""Scales that put classes with low outputs on a par with classes with high ones.

Without them a varied class takes most of the rejections, and the false-rejection rate moves with
how common that class is in the traffic.
"""

import numpy as np

from bolt_core.arrays import Floats, Ints

_LEAST_SCALE = 0.2


def class_scales(held_out: Floats, truth: Ints) -> tuple[Floats, Floats]:
    """Each class's usual output for its own rows, as a multiple of the overall usual output.

    Also gives the scales for each held-out row, which leave that row out.
    """
    rows, classes = np.arange(len(truth)), held_out.shape[1]
    own = held_out[rows, truth]
    own = own / own.mean() if own.mean() > 0 else np.ones_like(own)
    # Each class starts with one average row, which is all that a class of one row has.
    totals = np.bincount(truth, own, minlength=classes) + 1
    sizes = np.bincount(truth, minlength=classes) + 1
    by_row = np.tile(totals / sizes, (len(truth), 1))
    by_row[rows, truth] = (totals[truth] - own) / (sizes[truth] - 1)
    return np.maximum(totals / sizes, _LEAST_SCALE), np.maximum(by_row, _LEAST_SCALE)
