"""All that a method is given to learn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from bolt_core.access import Access
from bolt_core.arrays import Ints
from bolt_core.errors import BoltError


@dataclass(frozen=True, eq=False)
class Labelled:
    """Texts with class ids from 0 to `n_known` - 1."""

    texts: tuple[str, ...] = ()
    labels: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int64))

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: "Labelled") -> "Labelled":
        return Labelled(self.texts + other.texts, np.concatenate([self.labels, other.labels]))

    def take(self, rows: Ints | Sequence[int]) -> "Labelled":
        return Labelled(tuple(self.texts[row] for row in rows), self.labels[list(rows)])


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingSet:
    """The labelled rows, and in `granted` whatever the method's declared access adds.

    Every known class has a row in `train`. `dev` can be tiny or empty. A method that estimates
    the class count keeps to `most_classes`, since in a small file each text looks like a class.
    """

    train: Labelled
    dev: Labelled = field(default_factory=Labelled)
    n_known: int
    language: str = "en"
    most_classes: int | None = None
    granted: Mapping[Access, Any] = field(default_factory=dict)

    @property
    def labelled(self) -> Labelled:
        """Train and dev together, for methods that hold nothing out."""
        return self.train + self.dev

    @property
    def texts(self) -> tuple[str, ...]:
        """The labelled texts, then the unlabelled and the unknown training texts, if granted."""
        more = (self.granted.get(kind, ()) for kind in (Access.UNLABELLED, Access.UNKNOWN_TRAIN))
        return tuple(chain(self.labelled.texts, *more))

    @property
    def unlabelled(self) -> tuple[str, ...]:
        return tuple(self._granted(Access.UNLABELLED))

    @property
    def class_count(self) -> int | None:
        """Known and new classes together, or None when the method has to estimate it."""
        return self.granted.get(Access.CLASS_COUNT)

    @property
    def label_names(self) -> tuple[str, ...]:
        return tuple(self._granted(Access.LABEL_NAMES))

    @property
    def unknown_train(self) -> tuple[str, ...]:
        return tuple(self._granted(Access.UNKNOWN_TRAIN))

    @property
    def unknown_dev(self) -> tuple[str, ...]:
        return tuple(self._granted(Access.UNKNOWN_DEV))

    @property
    def test_texts(self) -> tuple[str, ...]:
        return tuple(self._granted(Access.TEST_TEXTS))

    def _granted(self, access: Access) -> Any:
        if access not in self.granted:
            raise BoltError(f"The method asked for '{access}' access, which it does not have here.")
        return self.granted[access]
