"""A labelled dataset, and the rules that choose its known classes and labelled rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bolt_core.arrays import Flags
from bolt_core.errors import BoltError, unknown_name

FOLD_COUNTS = {"fold5": 5, "fold10": 10, "similarity": 5}


@dataclass(frozen=True)
class Rows:
    """Texts with their labels, such as the training part of a `Dataset`.

    Args:
        texts: The texts.
        labels: The class name of each text.

    Example:
        >>> from bolt_core import Rows
        >>> len(Rows(["Where is my parcel?", "I want my money back"], ["delivery", "refund"]))
        2
    """

    texts: Sequence[str] = ()
    labels: Sequence[str] = ()

    def __post_init__(self) -> None:
        if len(self.texts) != len(self.labels):
            raise BoltError(f"Got {len(self.texts)} texts but {len(self.labels)} labels.")

    def __len__(self) -> int:
        return len(self.texts)


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """A labelled dataset, with train, dev and test rows.

    To supply published folds or a published choice of labelled rows, subclass it and override
    `known_classes` or `flags`.

    Args:
        name: The name that results record.
        train, dev, test: The `Rows` of each part.
        classes: The class names, in the order from which folds are cut, without `out_of_scope`.
        language: An ISO 639-1 code, or "mul" for several languages.
        out_of_scope: The label of the rows that belong to no class, if there are any.
        unlabelled: Further training texts that never had a label.

    Example:
        >>> from bolt_core import Dataset, Rows
        >>> rows = Rows(["Where is my parcel?", "I want my money back"], ["delivery", "refund"])
        >>> shop = Dataset(name="shop", train=rows, dev=rows, test=rows, classes=rows.labels)
        >>> shop.known_classes("fold5", fold=1, kcr=0.5)
        ['refund']
    """

    name: str
    train: Rows
    dev: Rows
    test: Rows
    classes: Sequence[str]
    language: str = "en"
    out_of_scope: str | None = None
    unlabelled: Sequence[str] = ()

    @property
    def class_count(self) -> int:
        """The number of classes, with the out-of-scope rows as one more."""
        return len(self.classes) + (self.out_of_scope is not None)

    def known_classes(self, sampling: str, fold: int, kcr: float) -> Sequence[str]:
        """Return the classes that are known in a `fold` of a `sampling`: the share `kcr` of all.

        They are a window that moves along `classes` and wraps around, as in the BOLT paper.
        """
        if sampling == "similarity":
            raise BoltError(f"{self.name} has no similarity folds. Use fold5 or fold10.")
        total = len(self.classes)
        start = fold * max(1, total // FOLD_COUNTS[sampling])
        return [self.classes[(start + step) % total] for step in range(known_count(total, kcr))]

    def flags(self, part: Literal["train", "dev"], lar: float) -> Flags:
        """Say which rows of a `part` keep their label: the share `lar` of each class.

        Every class keeps at least one, and the choice does not depend on a run's seed.
        """
        _, classes = np.unique(np.asarray(getattr(self, part).labels), return_inverse=True)
        shuffled = np.random.default_rng(0).permutation(len(classes))
        flagged = np.zeros(len(classes), dtype=bool)
        for label in np.unique(classes):
            rows = shuffled[classes[shuffled] == label]
            flagged[rows[: max(1, round(lar * len(rows)))]] = True
        return flagged


def known_count(total: int, kcr: float) -> int:
    """How many of `total` classes are known. Halves round to even, as in the paper."""
    return max(1, round(kcr * total))


def check_fold(sampling: str, fold: int) -> None:
    if sampling not in FOLD_COUNTS:
        raise unknown_name("sampling", sampling, FOLD_COUNTS)
    if not 0 <= fold < FOLD_COUNTS[sampling]:
        raise BoltError(
            f"--fold must be from 0 to {FOLD_COUNTS[sampling] - 1} for {sampling}, not {fold}."
        )
