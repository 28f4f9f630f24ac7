"""The kernel of our regressions, between unit rows that are dense or sparse."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from bolt_core.arrays import Floats, Ints

# Below this the kernel is all but straight, and float32 rounds its exponential form to noise.
_LEAST_SHARPNESS = 0.01
# A sparse column that is filled in this share of the rows is faster to multiply as a dense one.
_DENSE_SHARE = 0.04

#: Unit rows, dense or sparse.
Rows: TypeAlias = Floats | csr_array


@dataclass(frozen=True, eq=False)
class Kernel:
    """Gives rows' kernel values, with a column for each of the `anchors`.

    It rises from 0 at a cosine of 0 to 1 at 1: exponentially, or straight if `sharpness` is 0.
    """

    anchors: Rows
    sharpness: float

    def __call__(self, rows: Rows) -> Floats:
        return self._of_parts(*self._parts(rows))

    def among_anchors(self) -> Floats:
        """The values of the anchors themselves. Their symmetry halves the cost."""
        return self._of_parts(*self._own_parts)

    def _of_parts(self, dense: Floats, sparse: csr_array | None) -> Floats:
        values: Floats = dense @ self._own_parts[0].T
        if sparse is not None:
            from sklearn.utils.extmath import safe_sparse_dot

            values += safe_sparse_dot(sparse, self._rare_by_column, dense_output=True)
        if self.sharpness >= _LEAST_SHARPNESS:
            values *= self.sharpness
            np.exp(values, out=values)
            # Unrelated rows must give 0, or the broadest class would claim every off-topic text.
            values -= 1
            values /= math.expm1(self.sharpness)
        return values

    def _parts(self, rows: Rows) -> tuple[Floats, csr_array | None]:
        if not isinstance(rows, csr_array):
            return rows, None
        common, rare = self._columns
        return rows[:, common].toarray(), rows[:, rare]

    @cached_property
    def _own_parts(self) -> tuple[Floats, csr_array | None]:
        return self._parts(self.anchors)

    @cached_property
    def _rare_by_column(self) -> csr_array:
        return csr_array(self._own_parts[1]).T.tocsr()

    @cached_property
    def _columns(self) -> tuple[Ints, Ints]:
        """The common and the rare columns of sparse anchors."""
        count, width = self.anchors.shape
        filled = np.bincount(csr_array(self.anchors).indices, minlength=width) / count
        is_common = filled > _DENSE_SHARE
        return np.flatnonzero(is_common), np.flatnonzero((filled > 0) & ~is_common)
