"""A student of the discovery method, which places most texts of a large file without encoding."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bolt_core.arrays import Flags, Floats, Ints
from bolt_encoders.student import Student
from bolt_encoders.whitening import principal_axes

_LEAST_AGREEMENT, _LEAST_SHARE_PLACED = 0.95, 0.5
_WIDTH = 96


@dataclass(frozen=True, eq=False)
class Shortcut:
    """The student's outputs are one for each of the `ids`, and then a vector along the `axes`."""

    student: Student
    ids: Ints
    axes: Floats
    least_margin: float

    @classmethod
    def learn(cls, texts: Sequence[str], clusters: Ints, vectors: Floats) -> Self | None:
        """Learn the method's answers. There is no shortcut if it would seldom be sure enough."""
        ids, positions = np.unique(clusters, return_inverse=True)
        members, axes = (
            np.eye(len(ids), dtype=np.float32)[positions],
            principal_axes(vectors, _WIDTH),
        )
        student, left_out = Student.fit(
            texts, np.hstack([members, vectors @ axes]), [members, vectors]
        )
        choice, margin = _best(left_out.outputs[:, : len(ids)])
        surest_first = np.argsort(-margin, kind="stable")
        agreement = np.cumsum((choice == positions)[surest_first]) / np.arange(1, len(texts) + 1)
        last = np.flatnonzero(agreement >= _LEAST_AGREEMENT).max(initial=0)
        if last < _LEAST_SHARE_PLACED * len(texts):
            return None
        return cls(student, ids, axes, float(margin[surest_first[last]]))

    def __call__(self, texts: Sequence[str]) -> tuple[Flags, Ints, Floats]:
        """Which texts it is sure of, and their clusters and rough vectors."""
        outputs = self.student(texts).outputs
        choice, margin = _best(outputs[:, : len(self.ids)])
        is_sure = margin >= self.least_margin
        return is_sure, self.ids[choice[is_sure]], outputs[is_sure, len(self.ids) :] @ self.axes.T


def _best(outputs: Floats) -> tuple[Ints, Floats]:
    """Each row's highest column, and its lead over the next one, or over 0."""
    top = np.partition(np.column_stack([outputs, np.zeros(len(outputs))]), -2, axis=1)
    return outputs.argmax(axis=1), top[:, -1] - top[:, -2]
