"""What methods answer, one entry a text. Known classes are ids from 0."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Generic, Self, TypeVar

import numpy as np

from bolt_core.arrays import Flags, Floats, Ints
from bolt_core.specs import MethodSpec

#: In place of a class or cluster id: unknown, or unassigned.
NONE = -1
_COLUMN_TYPES = {
    **dict.fromkeys(("nearest", "cluster", "known"), ("iu", "integers")),
    "is_unknown": ("b", "booleans"),
    "score": ("fiu", "numbers"),
}
_COLUMN_OF_OUTPUT = {"class": "nearest", "decision": "is_unknown", "score": "score"}


@dataclass(frozen=True, eq=False)
class Prediction:
    def take(self, rows: Ints) -> Self:
        columns = {column.name: getattr(self, column.name) for column in fields(self)}
        return type(self)(
            **{name: None if values is None else values[rows] for name, values in columns.items()}
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = {f.name: [getattr(part, f.name) for part in parts] for f in fields(cls)}
        return cls(
            **{name: np.concatenate(each) for name, each in columns.items() if each[0] is not None}
        )


@dataclass(frozen=True, eq=False)
class OpenSetPrediction(Prediction):
    """An OSTC method's answers. A higher `score` means more unknown.

    The last three fields are optional. `class_scores` ranks the classes, best highest.
    `probabilities` has the chance of each class, supposing that the text is of a known one.
    `confidence` is the chance that `nearest` is right.
    """

    nearest: Ints
    is_unknown: Flags
    score: Floats
    class_scores: Floats | None = None
    probabilities: Floats | None = None
    confidence: Floats | None = None

    @property
    def label(self) -> Ints:
        return np.where(self.is_unknown, NONE, self.nearest)


@dataclass(frozen=True, eq=False)
class ClusterPrediction(Prediction):
    """Each text's cluster, and the `known` class that the cluster stands for, or `NONE`."""

    cluster: Ints
    known: Ints


P = TypeVar("P", bound=Prediction)


@dataclass(frozen=True, eq=False)
class Outcome(Generic[P]):
    """What a metric is given. In `truth`, ids from `n_known` up are classes held out."""

    truth: Ints
    n_known: int
    prediction: P

    @property
    def truly_unknown(self) -> Flags:
        return self.truth >= self.n_known


def answer_fault(answer: object, spec: MethodSpec, texts: int, n_known: int) -> str | None:
    """What is wrong with the form of a method's answer, if anything."""
    kind = OpenSetPrediction if spec.task == "ostc" else ClusterPrediction
    if not isinstance(answer, kind):
        return f"predict must return {kind.__name__}, not {type(answer).__name__}."
    given = [_COLUMN_OF_OUTPUT[output] for output in sorted(spec.gives)]
    for name in given if spec.task == "ostc" else ["cluster", "known"]:
        column, (codes, words) = getattr(answer, name), _COLUMN_TYPES[name]
        if not isinstance(column, np.ndarray) or column.dtype.kind not in codes:
            return f"'{name}' must be a NumPy array of {words}."
        if column.shape != (texts,):
            return f"'{name}' must have one entry for each of {texts} texts, not {column.shape}."
        if name in ("nearest", "known") and ((column < NONE) | (column >= n_known)).any():
            return f"'{name}' must hold class ids, from 0 to {n_known - 1}."
        if name == "score" and np.isnan(column).any():
            return "'score' must not hold NaN."
    return None
