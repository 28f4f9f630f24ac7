"""What methods answer, one entry a text. Known classes are ids from 0."""

from dataclasses import dataclass, fields
from typing import Generic, Self, TypeVar

import numpy as np

from bolt_core.arrays import Flags, Floats, Ints

#: In place of a class or cluster id: unknown, or unassigned.
NONE = -1


@dataclass(frozen=True, eq=False)
class Prediction:
    def take(self, rows: Ints) -> Self:
        columns = {column.name: getattr(self, column.name) for column in fields(self)}
        return type(self)(
            **{name: None if values is None else values[rows] for name, values in columns.items()}
        )


@dataclass(frozen=True, eq=False)
class OpenSetPrediction(Prediction):
    """A higher `score` means more unknown. `class_scores` ranks the classes, best highest."""

    nearest: Ints
    is_unknown: Flags
    score: Floats
    class_scores: Floats | None = None

    @property
    def label(self) -> Ints:
        return np.where(self.is_unknown, NONE, self.nearest)


@dataclass(frozen=True, eq=False)
class ClusterPrediction(Prediction):
    """`known` is the known class that each text's cluster stands for, or `NONE`."""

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
