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
    texts: Sequence[str] = ()
    labels: Sequence[str] = ()

    def __post_init__(self) -> None:
        if len(self.texts) != len(self.labels):
            raise BoltError(f"Got {len(self.texts)} texts but {len(self.labels)} labels.")

    def __len__(self) -> int:
        return len(self.texts)


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """Train, dev and test rows. Subclass it to supply published folds or flags.

    `classes` is in fold order and leaves out `out_of_scope`, the label of rows that belong
    to no class. `language` is an ISO 639-1 code, or "mul" for several. `unlabelled` holds
    further training texts that never had a label.
    """

    name: str
    train: Rows
    dev: Rows
    test: Rows
    classes: Sequence[str]
    language: str = "en"
    out_of_scope: str | None = None
    unlabelled: Sequence[str] = ()

    def known_classes(self, sampling: str, fold: int, kcr: float) -> Sequence[str]:
        """A cyclic window over `classes`: the rule behind the BOLT paper's folds."""
        if sampling == "similarity":
            raise BoltError(f"{self.name} has no similarity folds. Use fold5 or fold10.")
        total = len(self.classes)
        start = fold * max(1, total // FOLD_COUNTS[sampling])
        return [self.classes[(start + step) % total] for step in range(known_count(total, kcr))]

    def flags(self, part: Literal["train", "dev"], lar: float) -> Flags:
        """Which rows keep their label: `lar` of each class and at least one, whatever the seed."""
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
