"""Figures for each class, which `fit`, `evaluate` and `promote` all report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bolt_core.arrays import Flags
from bolt_core.predictions import NONE

#: A class name for each row, or None for a rejected one.
Labels = Sequence[str | None]


@dataclass(frozen=True)
class ClassFigures:
    """How a class fares on its `rows`, in shares from 0 to 1."""

    label: str
    rows: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Confusion:
    """How many rows of one class were taken for another."""

    label: str
    taken_for: str
    rows: int


def class_figures(classes: Sequence[str], truth: Labels, answers: Labels) -> list[ClassFigures]:
    """The figures of each class that has rows. A row of any other label can only be wrong."""
    from sklearn.metrics import precision_recall_fscore_support

    if not truth:
        return []
    id_of: dict[str | None, int] = {name: index for index, name in enumerate(classes)}
    ids = [[id_of.get(label, NONE) for label in labels] for labels in (truth, answers)]
    *shares, sizes = precision_recall_fscore_support(
        *ids, labels=np.arange(len(classes)), zero_division=0
    )
    rows = zip(classes, sizes.tolist(), np.round(shares, 4).T.tolist(), strict=True)
    return [ClassFigures(name, int(size), *own) for name, size, own in rows if size]


def confusions(truth: Labels, answers: Labels) -> list[Confusion]:
    """The commonest first. A rejected row is taken for nothing."""
    pairs = zip(truth, answers, strict=True)
    mistakes = Counter((label, said) for label, said in pairs if label and said and label != said)
    return [Confusion(*pair, rows) for pair, rows in mistakes.most_common()]


def share(values: Flags | Sequence[float]) -> float | None:
    """The mean of flags or of shares, or None if there are none."""
    return round(float(np.mean(values)), 4) if len(values) else None
