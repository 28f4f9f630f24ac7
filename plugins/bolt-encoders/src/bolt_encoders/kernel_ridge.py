"""One-against-rest kernel ridge regression, with its held-out outputs in closed form.

A class's output is near 1 among its rows and falls to 0 away from every training row, so
the highest output says both which class a text is of and whether it is of any.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_encoders.kernel import Kernel, Rows
from bolt_encoders.neighbours import row_blocks
from bolt_encoders.vectors import balancing_weights, membership

# Keeps the landmarks' kernel matrix positive definite in float32 when rows repeat.
_JITTER = 1e-3
_FADE_POWER = 6


class Outputs(NamedTuple):
    """A regression's outputs, and for each row a factor from 0 to 1 by which they should fade.

    Faint likenesses can add up to a high output for a row that is near no training row.
    """

    values: Floats
    fade: Floats


@dataclass(frozen=True, eq=False)
class KernelRidge:
    """A fitted kernel ridge regression on unit rows.

    Outputs should fade for a row whose highest kernel value is under `support_radius`.
    """

    landmarks: Floats
    sharpness: float
    weights: Floats
    support_radius: float = 0

    def __call__(self, rows: Floats) -> Floats:
        return self.outputs(rows).values

    def outputs(self, rows: Floats) -> Outputs:
        values = np.empty((rows.shape[0], self.weights.shape[1]), dtype=np.float32)
        closest = np.empty(len(values), dtype=np.float32)
        kernel_of = Kernel(self.landmarks, self.sharpness)
        for block in row_blocks(len(values), len(self.weights)):
            kernel = kernel_of(rows[block])
            values[block], closest[block] = kernel @ self.weights, kernel.max(axis=1)
        return Outputs(values, _fade(closest, self.support_radius))


@dataclass(frozen=True, eq=False)
class NystromBasis:
    """Coordinates of rows, whose dot products approximate the kernel through a few landmarks.

    `closest` has each row's highest kernel value.
    """

    coordinates: Floats
    closest: Floats
    _from_kernel: Floats

    @classmethod
    def of(cls, rows: Rows, landmarks: Ints, sharpness: float) -> Self:
        kernel = Kernel(rows[landmarks], sharpness)
        among = kernel.among_anchors()
        return cls.of_kernel(among, lambda some: kernel(rows[some]), rows.shape[0], landmarks)

    @classmethod
    def of_kernel(
        cls, among: Floats, kernel_of: Callable[[Ints], Floats], rows: int, landmarks: Ints
    ) -> Self:
        """`among` is the landmarks' kernel, and is lost. `kernel_of` gives other rows' values."""
        kernel = np.empty((rows, len(landmarks)), dtype=np.float32)
        kernel[landmarks] = among
        others = np.delete(np.arange(rows), landmarks)
        for block in row_blocks(len(others), len(landmarks)):
            kernel[others[block]] = kernel_of(others[block])
        closest, from_kernel = kernel.max(axis=1), inverse_factor(among, _JITTER)
        return cls(apply_factor(from_kernel, kernel), closest, from_kernel)

    def landmark_weights(self, coefficients: Floats) -> Floats:
        """The weights of a `KernelRidge` that gives `coordinates @ coefficients`."""
        return self._from_kernel.T @ coefficients


@dataclass(frozen=True, eq=False)
class KernelRidgeSolver:
    """The rows and settings of a kernel ridge regression, which it solves in two ways.

    Each gives the model, and one output for each set of rows in `left_out`. That output
    is what a model fitted without the set gives for the set's first row.
    `fading` is the share of those rows, farthest from any landmark, whose outputs should fade.
    With `is_balanced`, every class weighs the same in the loss, whatever its size.
    """

    rows: Rows
    labels: Ints
    left_out: list[Ints]
    sharpness: float
    ridge: float
    fading: float = 0
    is_balanced: bool = False

    def solve(self) -> tuple[KernelRidge, Outputs]:
        """Solve with a landmark at every row, in time cubic in the rows."""
        kernel = Kernel(self.rows, self.sharpness).among_anchors()
        closest = np.empty(len(self.left_out), dtype=np.float32)
        for places, sets in self._sets_by_size:
            to_others = kernel[sets[:, 0]]
            np.put_along_axis(to_others, sets, 0, axis=1)
            closest[places] = to_others.max(axis=1)
        inverse = inverse_factor(kernel, self.ridge / self._row_weights())
        weights = inverse.T @ (inverse @ self._targets(self.labels))
        errors = np.empty((len(closest), weights.shape[1]), dtype=np.float32)
        for places, sets in self._sets_by_size:
            errors[places] = np.linalg.solve(_products(inverse.T[sets]), weights[sets])[:, 0]
        return self._finish(self.rows, weights, errors, closest)

    def solve_with(self, landmarks: Ints) -> tuple[KernelRidge, Outputs]:
        """Nyström's approximation, through the rows that are `landmarks`, in linear time."""
        basis = NystromBasis.of(self.rows, landmarks, self.sharpness)
        # A weighted regression is a plain one, on rows and targets scaled by the weights' roots.
        roots, scaled = np.sqrt(self._row_weights())[:, None], basis.coordinates
        scaled *= roots
        whiten = inverse_factor(gram(scaled), self.ridge)
        class_sums = (membership(self.labels, self.labels.max() + 1) * roots.T) @ scaled
        coefficients = whiten.T @ (whiten @ class_sums.T)

        errors = np.empty((len(self.left_out), coefficients.shape[1]), dtype=np.float32)
        # Leaving out a set turns its residuals r into (I - H)^-1 r, with H its hat matrix.
        for places, sets in self._sets_by_size:
            own = scaled[sets.ravel()]
            outputs = (own @ coefficients).reshape(*sets.shape, -1)
            residuals = roots[sets] * self._targets(self.labels[sets]) - outputs
            hat = _products(apply_factor(whiten, own).reshape(*sets.shape, -1))
            solved = np.linalg.solve(np.eye(sets.shape[1]) - hat, residuals)
            errors[places] = (solved / roots[sets])[:, 0]
        weights = basis.landmark_weights(coefficients)
        return self._finish(self.rows[landmarks], weights, errors, basis.closest[self._firsts])

    @property
    def _firsts(self) -> list[int]:
        return [rows[0] for rows in self.left_out]

    @cached_property
    def _sets_by_size(self) -> list[tuple[Ints, Ints]]:
        """For each size of set, the places in `left_out` of those sets, and a row for each."""
        sizes = np.array([len(rows) for rows in self.left_out])
        groups = [np.flatnonzero(sizes == size) for size in np.unique(sizes)]
        return [(places, np.array([self.left_out[at] for at in places])) for places in groups]

    def _row_weights(self) -> Floats:
        if self.is_balanced:
            return balancing_weights(self.labels)
        return np.ones(len(self.labels), dtype=np.float32)

    def _targets(self, labels: Ints) -> Floats:
        return np.eye(self.labels.max() + 1, dtype=np.float32)[labels]

    def _finish(
        self, landmarks: Rows, weights: Floats, errors: Floats, closest: Floats
    ) -> tuple[KernelRidge, Outputs]:
        radius = float(np.quantile(closest, self.fading)) if self.fading else 0
        values = self._targets(self.labels[self._firsts]) - errors
        held_out = Outputs(values, _fade(closest, radius))
        return KernelRidge(landmarks, self.sharpness, weights, radius), held_out


def gram(rows: Floats) -> Floats:
    """The upper half of rows.T @ rows, which is all that `inverse_factor` reads."""
    from scipy.linalg.blas import ssyrk

    product: Floats = ssyrk(1, rows.T, lower=True).T
    return product


def inverse_factor(symmetric: Floats, added_diagonal: float | Floats) -> Floats:
    """L^-1, where L L' is the matrix plus the diagonal. Its upper half is read and lost."""
    from scipy.linalg import cholesky
    from scipy.linalg.lapack import strtri

    symmetric[np.diag_indices(len(symmetric))] += added_diagonal
    # The transpose is in the memory order that LAPACK takes without a copy.
    factor = cholesky(symmetric.T, lower=True, overwrite_a=True, check_finite=False)
    inverse: Floats = strtri(factor, lower=True, overwrite_c=True)[0]
    return inverse


def apply_factor(lower: Floats, rows: Floats) -> Floats:
    """rows @ lower.T at half the cost, overwriting `rows`."""
    from scipy.linalg.blas import strmm

    product: Floats = strmm(1, lower, rows.T, lower=True, overwrite_b=True).T
    return product


def _products(sets: Floats) -> Floats:
    """The dot products among the rows of each matrix in a stack."""
    products: Floats = sets @ sets.swapaxes(1, 2)
    return products


def _fade(closest: Floats, support_radius: float) -> Floats:
    if support_radius <= 0:
        return np.ones_like(closest)
    fade: Floats = np.clip(closest / support_radius, 0, 1) ** _FADE_POWER
    return fade
