"""A ridge regression on sparse rows, in time and memory linear in their entries."""

import numpy as np
from scipy.sparse import csr_array

from bolt_core.arrays import Floats

_PROBES = 48
_MOST_STEPS, _TOLERANCE = 60, 3e-3


def sparse_ridge(
    rows: csr_array, targets: Floats, ridge: float, seed: int
) -> tuple[Floats, Floats]:
    """The weights for rows of length 1 or less, and each row's outputs had it been left out.

    With A = rows @ rows.T + ridge, leaving out row i gives the error (A^-1 targets)_i / A^-1_ii.
    That diagonal is estimated from random signs z, as the mean of z * A^-1 z (Hutchinson).
    """
    signs = np.random.default_rng(seed).choice([-1, 1], (len(targets), _PROBES)).astype(np.float32)
    columns = rows.T.tocsr()
    solved = _conjugate_gradients(rows, columns, ridge, np.hstack([targets, signs]))
    dual, probed = np.hsplit(solved, [targets.shape[1]])
    diagonal = (probed * signs).mean(axis=1, keepdims=True).clip(1 / (1 + ridge), 1 / ridge)
    return columns @ dual, targets - dual / diagonal


def _conjugate_gradients(
    rows: csr_array, columns: csr_array, ridge: float, right: Floats
) -> Floats:
    """Solve (rows @ columns + ridge) x = right, for each column of `right`."""

    def dots(first: Floats, second: Floats) -> Floats:
        sums: Floats = np.einsum("ij,ij->j", first, second) + np.float32(1e-20)
        return sums

    solution, residual, direction = np.zeros_like(right), right.copy(), right.copy()
    initial = error = dots(right, right)
    for _ in range(_MOST_STEPS):
        image = rows @ (columns @ direction) + ridge * direction
        step = error / dots(direction, image)
        solution += step * direction
        residual -= step * image
        previous, error = error, dots(residual, residual)
        if error.sum() <= _TOLERANCE * initial.sum():
            break
        direction = residual + error / previous * direction
    return solution
