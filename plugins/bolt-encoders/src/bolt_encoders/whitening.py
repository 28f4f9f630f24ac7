"""Linear maps that make distances mean more."""

import numpy as np
from scipy.linalg import cholesky, eigh, solve_triangular

from bolt_core.arrays import Floats, Ints
from bolt_encoders.vectors import class_means


def within_class_whitening(rows: Floats, labels: Ints, shrinkage: float) -> Floats:
    """A matrix W such that rows @ W vary equally in every direction within a class.

    `shrinkage` blends the covariance with a sphere, since few rows estimate it poorly.
    """
    identity = np.eye(rows.shape[1], dtype=rows.dtype)
    residuals = rows - class_means(rows, labels, labels.max(initial=0) + 1)[labels]
    scatter = residuals.T @ residuals
    spread = np.trace(scatter) / len(scatter)
    if spread < 1e-9:
        return identity
    shrunk = (1 - shrinkage) * scatter / spread + shrinkage * identity
    whitening: Floats = solve_triangular(cholesky(shrunk), identity)
    return whitening


def principal_axes(centred: Floats, count: int) -> Floats:
    """The `count` directions of most variance, as columns, or as many as the rows span."""
    if len(centred) <= centred.shape[1]:
        return np.linalg.svd(centred, full_matrices=False)[2][:count].T
    axes: Floats = eigh(centred.T @ centred, driver="evd", check_finite=False)[1][:, -count:]
    return axes
