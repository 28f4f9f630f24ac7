"""What methods answer, one entry a text. Known classes are ids from 0."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Generic, Self, TypeVar

import numpy as np

from bolt_core.arrays import Flags, Floats, Ints
from bolt_core.specs import MethodSpec

#: This id stands for no class or cluster: the text is unknown, or unassigned.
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
    """The answers of an OSTC method, as NumPy arrays with one entry for each text.

    Args:
        nearest: The id of the closest known class, even for a rejected text.
        is_unknown: Whether the text is rejected.
        score: A number that rises with how unknown the text is.
        class_scores: Optionally, a score for each known class, with the best highest.
        probabilities: Optionally, the chance of each known class, supposing that the text is of a
            known one.
        confidence: Optionally, the chance that `nearest` is right.

    Example:
        >>> from numpy import array
        >>> from bolt_core import NONE, OpenSetPrediction
        >>> answer = OpenSetPrediction(array([2, 0]), array([False, True]), array([0.1, 0.9]))
        >>> answer.label.tolist() == [2, NONE]
        True
    """

    nearest: Ints
    is_unknown: Flags
    score: Floats
    class_scores: Floats | None = None
    probabilities: Floats | None = None
    confidence: Floats | None = None

    @property
    def label(self) -> Ints:
        """The final answer for each text, which is `NONE` if it is rejected, or else `nearest`."""
        return np.where(self.is_unknown, NONE, self.nearest)


@dataclass(frozen=True, eq=False)
class ClusterPrediction(Prediction):
    """The answers of a GCD method, as NumPy arrays with one entry for each text.

    Args:
        cluster: The id of the text's cluster, or `NONE` if it is in none.
        known: The id of the known class that this cluster stands for, or `NONE` for a new cluster.

    Example:
        >>> from numpy import array
        >>> from bolt_core import NONE, ClusterPrediction
        >>> answer = ClusterPrediction(cluster=array([0, 7]), known=array([0, NONE]))
        >>> answer.cluster[answer.known == NONE].tolist()
        [7]
    """

    cluster: Ints
    known: Ints


P = TypeVar("P", bound=Prediction)


@dataclass(frozen=True, eq=False)
class Outcome(Generic[P]):
    """A method's prediction together with the right answers. A metric is computed from it.

    Args:
        truth: Each text's true class id. Ids from `n_known` up are classes that were hidden from
            the method.
        n_known: The number of known classes.
        prediction: The method's `OpenSetPrediction` or `ClusterPrediction`.

    Example:
        >>> from numpy import array
        >>> from bolt_core import NONE, ClusterPrediction, Outcome
        >>> answer = ClusterPrediction(cluster=array([0, 7]), known=array([0, NONE]))
        >>> Outcome(array([0, 2]), 2, answer).truly_unknown.tolist()
        [False, True]
    """

    truth: Ints
    n_known: int
    prediction: P

    @property
    def truly_unknown(self) -> Flags:
        """Whether each text is of a class that was hidden from the method."""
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
