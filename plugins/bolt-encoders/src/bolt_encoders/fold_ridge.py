"""A ridge regression that is factorised once, and then fitted to many targets."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_encoders.kernel_ridge import apply_factor, gram, inverse_factor
from bolt_encoders.neighbours import row_blocks


@dataclass(frozen=True, eq=False)
class FoldRidge:
    """A ridge regression on `rows`, less those of `fold`. Targets have one column an output."""

    rows: Floats
    whiten: Floats
    leverage: Floats
    fold: Ints
    #: Woodbury's identity takes the fold out through these two factors.
    downdate: tuple[Floats, Floats] | None = None

    @classmethod
    def of(cls, rows: Floats, ridge: float) -> Self:
        whiten = inverse_factor(gram(rows), ridge)
        blocks = (apply_factor(whiten, rows[block].copy()) for block in row_blocks(*rows.shape))
        leverage = np.concatenate([np.einsum("ij,ij->i", block, block) for block in blocks])
        return cls(rows, whiten, leverage[:, None], np.zeros(0, dtype=np.int64))

    def without(self, fold: Ints) -> Self:
        own = apply_factor(self.whiten, self.rows[fold])
        inverse = np.linalg.inv(np.eye(len(fold), dtype=np.float32) - own @ own.T)
        return replace(self, fold=fold, downdate=(own, inverse))

    def coefficients(self, targets: Floats) -> Floats:
        targets = targets.astype(np.float32)
        targets[self.fold] = 0
        whitened = self.whiten @ (self.rows.T @ targets)
        if self.downdate:
            own, inverse = self.downdate
            whitened += own.T @ (inverse @ (own @ whitened))
        return self.whiten.T @ whitened

    def leave_one_out(self, targets: Floats) -> Floats:
        """Each row's outputs, had it been left out too. The fold is taken to change no leverage."""
        return self.held_out(self.coefficients(targets), targets)

    def held_out(self, coefficients: Floats, targets: Floats) -> Floats:
        """`leave_one_out`, for targets whose `coefficients` are at hand."""
        outputs: Floats = self.rows @ coefficients - self.leverage * targets
        return outputs / (1 - self.leverage)
