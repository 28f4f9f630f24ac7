"""How near a text is to the known ones, whatever their class.

A classifier's highest output is also low for a text that lies between two known classes.
Nearness is low only for a text that lies away from all of them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bolt_core.arrays import Flags, Floats, Ints
from bolt_encoders.neighbours import nearest
from bolt_encoders.vectors import class_by_class, membership, unit

_NEIGHBOURS = 3
_MOST_ROWS = 16_384


@dataclass(frozen=True, eq=False)
class Nearness:
    """The mean of two cosines: to the closest class centre, and to the closest few rows."""

    # Half precision, to keep a saved model small.
    rows: NDArray[np.float16]
    centres: Floats

    @classmethod
    def fit(
        cls, rows: Floats, labels: Ints, n_known: int, left_out: list[Ints]
    ) -> tuple[Self, Floats]:
        """Fit on unit rows, and give each set's first row the nearness it has without its set."""
        kept = class_by_class(np.flatnonzero(labels < n_known), labels)[:_MOST_ROWS]
        sums = (membership(labels, n_known + 1) @ rows)[:n_known]
        fitted = cls(rows[kept].astype(np.float16), unit(sums))

        firsts = rows[[members[0] for members in left_out]]
        to_centres, set_of = firsts @ fitted.centres.T, np.full(len(rows), -1)
        for number, members in enumerate(left_out):
            set_of[members] = number
            if (own := labels[members[0]]) < n_known:
                rest = sums[own] - rows[members].sum(axis=0, keepdims=True)
                to_centres[number, own] = unit(rest)[0] @ firsts[number]
        most = _NEIGHBOURS + max(map(len, left_out))
        positions, to_rows = nearest(firsts, fitted._searched, most)
        is_other = set_of[kept[positions]] != np.arange(len(firsts))[:, None]
        return fitted, _mean_of_both(to_centres, to_rows, is_other)

    def __call__(self, rows: Floats) -> Floats:
        to_rows = nearest(rows, self._searched, _NEIGHBOURS)[1]
        return _mean_of_both(rows @ self.centres.T, to_rows, np.ones(to_rows.shape, dtype=bool))

    @cached_property
    def _searched(self) -> Floats:
        return self.rows.astype(np.float32)


def _mean_of_both(to_centres: Floats, to_rows: Floats, is_usable: Flags) -> Floats:
    is_counted = is_usable & (is_usable.cumsum(axis=1) <= _NEIGHBOURS)
    mean: Floats = (to_centres.max(axis=1) + to_rows.mean(axis=1, where=is_counted)) / 2
    return mean
