"""All that a method is given to learn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from bolt_core.access import Access
from bolt_core.arrays import Ints
from bolt_core.errors import BoltError

_LEAST_MEAN_SIZE = 12


@dataclass(frozen=True, eq=False)
class Labelled:
    """Texts with the ids of their classes, as a method is given them.

    Args:
        texts: The texts.
        labels: An array with each text's class id, from 0 to one less than the number of known
            classes.

    Example:
        >>> import numpy as np
        >>> from bolt_core import Labelled
        >>> rows = Labelled(("Where is my parcel?", "I want my money back"), np.array([0, 1]))
        >>> rows.take([1]).texts
        ('I want my money back',)
    """

    texts: tuple[str, ...] = ()
    labels: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int64))

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: "Labelled") -> "Labelled":
        return Labelled(self.texts + other.texts, np.concatenate([self.labels, other.labels]))

    def take(self, rows: Ints | Sequence[int]) -> "Labelled":
        """Return only the texts at the positions `rows`, with their labels."""
        return Labelled(tuple(self.texts[row] for row in rows), self.labels[list(rows)])


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingSet:
    """Everything that a method is given to learn from.

    Reading a property that the method's `Access` does not cover raises a `BoltError`.

    Args:
        train: The `Labelled` training rows. Every known class has at least one.
        dev: Further labelled rows for validation. They can be very few, or none.
        n_known: The number of known classes.
        language: The texts' ISO 639-1 code, or "mul" for several languages.
        most_classes: A limit that an estimate of the number of classes must keep to, or None.
            Without one, each text of a small file can look like a class.
        granted: The data that the method's access adds, by `Access`.

    Example:
        >>> import numpy as np
        >>> from bolt_core import Access, Labelled, TrainingSet
        >>> rows = Labelled(("Where is my parcel?",), np.array([0]))
        >>> data = TrainingSet(train=rows, n_known=1, granted={Access.UNLABELLED: ["Hello"]})
        >>> data.texts
        ('Where is my parcel?', 'Hello')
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
        """The training texts that have no label."""
        return tuple(self._granted(Access.UNLABELLED))

    @property
    def class_count(self) -> int | None:
        """The number of known and new classes together, or None if the method must estimate it."""
        return self.granted.get(Access.CLASS_COUNT)

    @property
    def label_names(self) -> tuple[str, ...]:
        """The names of the known classes, in the order of their ids."""
        return tuple(self._granted(Access.LABEL_NAMES))

    @property
    def unknown_train(self) -> tuple[str, ...]:
        """Training texts that are of no known class."""
        return tuple(self._granted(Access.UNKNOWN_TRAIN))

    @property
    def unknown_dev(self) -> tuple[str, ...]:
        """Dev texts that are of no known class."""
        return tuple(self._granted(Access.UNKNOWN_DEV))

    @property
    def test_texts(self) -> tuple[str, ...]:
        """The texts that will be scored."""
        return tuple(self._granted(Access.TEST_TEXTS))

    def _granted(self, access: Access) -> Any:
        if access not in self.granted:
            raise BoltError(f"The method asked for '{access}' access, which it does not have here.")
        return self.granted[access]


def most_classes(n_known: int, rows: int) -> int:
    """The most classes that may be estimated for so many rows. There is room for a new one."""
    return max(n_known + 1, 2, rows // _LEAST_MEAN_SIZE)
