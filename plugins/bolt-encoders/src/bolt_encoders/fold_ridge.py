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
        own = self.rows[fold] @ self.whiten.T
        solved = np.linalg.solve(np.eye(len(fold), dtype=np.float32) - own @ own.T, own)
        return replace(self, fold=fold, downdate=(own.T, solved))

    def coefficients(self, targets: Floats) -> Floats:
        targets = targets.astype(np.float32)
        targets[self.fold] = 0
        whitened = self.whiten @ (self.rows.T @ targets)
        if self.downdate:
            whitened += self.downdate[0] @ (self.downdate[1] @ whitened)
        return self.whiten.T @ whitened

    def leave_one_out(self, targets: Floats) -> Floats:
        """Each row's outputs, had it been left out too. The fold is taken to change no leverage."""
        outputs: Floats = self.rows @ self.coefficients(targets) - self.leverage * targets
        return outputs / (1 - self.leverage)
