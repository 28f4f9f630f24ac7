"""One-against-rest kernel ridge regression, with its held-out outputs in closed form.

A class's output is near 1 among its rows and falls to 0 away from every training row, so
the highest output says both which class a text is of and whether it is of any.
"""

import math
from dataclasses import dataclass

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_encoders.neighbours import row_blocks
from bolt_encoders.vectors import membership

# Keeps the landmarks' kernel matrix positive definite in float32 when rows repeat.
_JITTER = 1e-3
_FADE_POWER = 6


@dataclass(frozen=True, eq=False)
class KernelRidge:
    """A fitted kernel ridge regression on unit rows.

    The kernel rises exponentially, from 0 at a cosine of 0 to 1 at 1.
    Outputs fade for a row whose highest kernel value is under `support_radius`.
    """

    landmarks: Floats
    sharpness: float
    weights: Floats
    support_radius: float = 0

    def __call__(self, rows: Floats) -> Floats:
        outputs = np.empty((len(rows), self.weights.shape[1]), dtype=np.float32)
        for block in row_blocks(len(rows), len(self.landmarks)):
            kernel = _kernel(rows[block], self.landmarks, self.sharpness)
            outputs[block] = _faded(kernel @ self.weights, kernel.max(axis=1), self.support_radius)
        return outputs


@dataclass(frozen=True, eq=False)
class KernelRidgeSolver:
    """The rows and settings of a kernel ridge regression, which it solves in two ways.

    Each gives the model, and one output for each set of rows in `left_out`. That output
    is what a model fitted without the set gives for the set's first row.
    `fading` is the share of those rows, farthest from any landmark, whose outputs fade.
    """

    rows: Floats
    labels: Ints
    left_out: list[Ints]
    sharpness: float
    ridge: float
    fading: float = 0

    def solve(self) -> tuple[KernelRidge, Floats]:
        """Solve with a landmark at every row, in time cubic in the rows."""
        kernel = _kernel(self.rows, self.rows, self.sharpness)
        closest = [np.delete(kernel[rows[0]], rows).max(initial=0) for rows in self.left_out]
        inverse = _inverse_factor(kernel, self.ridge)
        weights = inverse.T @ (inverse @ self._targets(self.labels))
        columns = inverse.T
        errors = [
            np.linalg.solve(columns[rows] @ columns[rows].T, weights[rows])[0]
            for rows in self.left_out
        ]
        return self._finish(self.rows, weights, errors, np.array(closest))

    def solve_with(self, landmarks: Floats) -> tuple[KernelRidge, Floats]:
        """Nyström's approximation, in time linear in the rows."""
        from scipy.linalg.blas import ssyrk

        to_basis = _inverse_factor(_kernel(landmarks, landmarks, self.sharpness), _JITTER)
        basis = np.empty((len(self.rows), len(landmarks)), dtype=np.float32)
        closest = np.empty(len(basis), dtype=np.float32)
        for block in row_blocks(*basis.shape):
            kernel = _kernel(self.rows[block], landmarks, self.sharpness)
            closest[block] = kernel.max(axis=1)
            basis[block] = _apply(to_basis, kernel)
        whiten = _inverse_factor(ssyrk(1, basis.T, lower=True).T, self.ridge)
        class_sums = membership(self.labels, self.labels.max() + 1) @ basis
        coefficients = whiten.T @ (whiten @ class_sums.T)

        members = np.concatenate(self.left_out)
        residuals = self._targets(self.labels[members]) - basis[members] @ coefficients
        cuts = np.cumsum([len(rows) for rows in self.left_out])[:-1]
        # Leaving out a set turns its residuals r into (I - H)^-1 r, with H its hat matrix.
        errors = [
            np.linalg.solve(np.eye(len(own)) - own @ own.T, residual)[0]
            for own, residual in zip(
                np.split(_apply(whiten, basis[members]), cuts),
                np.split(residuals, cuts),
                strict=True,
            )
        ]
        return self._finish(landmarks, to_basis.T @ coefficients, errors, closest[self._firsts])

    @property
    def _firsts(self) -> list[int]:
        return [rows[0] for rows in self.left_out]

    def _targets(self, labels: Ints) -> Floats:
        targets: Floats = np.equal(labels[:, None], np.arange(self.labels.max() + 1)).astype(
            np.float32
        )
        return targets

    def _finish(
        self, landmarks: Floats, weights: Floats, errors: list[Floats], closest: Floats
    ) -> tuple[KernelRidge, Floats]:
        support_radius = float(np.quantile(closest, self.fading)) if self.fading else 0
        outputs = self._targets(self.labels[self._firsts]) - np.array(errors, dtype=np.float32)
        return KernelRidge(landmarks, self.sharpness, weights, support_radius), _faded(
            outputs, closest, support_radius
        )


def _faded(outputs: Floats, closest: Floats, support_radius: float) -> Floats:
    """The outputs, lowered for a row near no landmark, since faint likenesses can add up."""
    if support_radius <= 0:
        return outputs
    faded: Floats = outputs * np.clip(closest / support_radius, 0, 1)[:, None] ** _FADE_POWER
    return faded


def _apply(lower: Floats, rows: Floats) -> Floats:
    """rows @ lower.T at half the cost, overwriting `rows`."""
    from scipy.linalg.blas import strmm

    product: Floats = strmm(1, lower, rows.T, lower=True, overwrite_b=True).T
    return product


def _kernel(rows: Floats, anchors: Floats, sharpness: float) -> Floats:
    similarities: Floats = rows @ anchors.T
    similarities *= sharpness
    np.exp(similarities, out=similarities)
    # Unrelated rows must give 0, or the broadest class would claim every off-topic text.
    similarities -= 1
    similarities /= math.expm1(sharpness)
    return similarities


def _inverse_factor(symmetric: Floats, added_diagonal: float) -> Floats:
    """L^-1, where L L' is the matrix plus the diagonal. Its upper half is read and lost."""
    from scipy.linalg import cholesky
    from scipy.linalg.lapack import strtri

    symmetric[np.diag_indices(len(symmetric))] += added_diagonal
    # The transpose is in the memory order that LAPACK takes without a copy.
    factor = cholesky(symmetric.T, lower=True, overwrite_a=True, check_finite=False)
    inverse: Floats = strtri(factor, lower=True, overwrite_c=True)[0]
    return inverse
