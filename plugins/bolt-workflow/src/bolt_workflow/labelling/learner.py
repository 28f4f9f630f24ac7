"""A kernel ridge regression that is fitted again after each answer, and scores a whole inbox."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from bolt_core.arrays import Flags, Floats, Ints
from bolt_encoders.kernel_ridge import inverse_factor
from bolt_encoders.vectors import balancing_weights, class_by_class
from bolt_workflow.labelling.sheet import Entry
from bolt_workflow.labelling.space import TextSpace, kernel

# With more rows, an answer would keep the next question waiting.
_MOST_LEARNED, _MOST_RANDOM, _MOST_UNANSWERED = 1_500, 400, 200
_RIDGE, _TEMPERATURE = 0.2, 0.1


@dataclass(frozen=True, eq=False)
class Lesson:
    """The labelled `entries` that are learned, in the file's order, with their kernel matrix."""

    entries: list[Entry]
    classes: list[str]
    labels: Ints
    kernel: Floats

    def fit(self, is_used: Flags) -> tuple[Floats, Floats]:
        """The weights of the rows that are used, and the outputs of each if it were left out.

        Every class weighs the same, whatever its size.
        """
        labels = self.labels[is_used]
        among = self.kernel[is_used][:, is_used]
        factor = inverse_factor(among, _RIDGE / balancing_weights(labels))
        targets = np.eye(len(self.classes), dtype=np.float32)[labels]
        weights = factor.T @ (factor @ targets)
        return weights, targets - weights / np.einsum("ij,ij->j", factor, factor)[:, None]


@dataclass(frozen=True, eq=False)
class Belief:
    """What a `lesson` says of each text of the inbox.

    `chances` has a rough chance for each class. `closest` is the highest kernel value with a text
    that has been asked about.
    """

    lesson: Lesson
    chances: Floats
    closest: Floats

    @classmethod
    def of(cls, lesson: Lesson, with_inbox: Floats, slots: Ints) -> Self:
        """The rows `slots` of `with_inbox` are the lesson's, and then those of unanswered texts."""
        closest = np.zeros(with_inbox.shape[1], dtype=np.float32)
        for slot in slots:
            np.maximum(closest, with_inbox[slot], out=closest)
        if not lesson.entries:
            return cls(lesson, np.zeros((len(closest), 0), dtype=np.float32), closest)
        weights = np.zeros((slots.max() + 1, len(lesson.classes)), dtype=np.float32)
        weights[slots[: len(lesson.labels)]] = lesson.fit(np.ones(len(lesson.labels), bool))[0]
        outputs = weights.T @ with_inbox[: len(weights)]
        return cls(lesson, softmax(outputs / _TEMPERATURE, axis=0).T, closest)


class Learner:
    """Keeps the kernel values of the texts that it has learned, so that a refit is quick."""

    def __init__(self, space: TextSpace) -> None:
        self._space, size = space, _MOST_LEARNED + _MOST_UNANSWERED
        self._slot_of: dict[str, int] = {}
        self._rows = np.zeros((size, space.inbox.shape[1]), dtype=np.float32)
        self._among = np.zeros((size, size), dtype=np.float32)
        self._with_inbox = np.zeros((size, len(space.inbox)), dtype=np.float32)

    def learn(self, entries: Sequence[Entry]) -> Belief:
        """Learn from entries of distinct texts."""
        learned = _sampled([entry for entry in entries if entry.label])
        unanswered = [entry for entry in entries if not entry.label][-_MOST_UNANSWERED:]
        slots = self._slots([entry.text for entry in learned + unanswered])
        classes = list(dict.fromkeys(entry.label for entry in learned))
        own = slots[: len(learned)]
        lesson = Lesson(learned, classes, _class_ids(learned), self._among[own][:, own])
        return Belief.of(lesson, self._with_inbox, slots)

    def _slots(self, texts: Sequence[str]) -> Ints:
        """Where the values of each text are kept. New texts take the places of those not given."""
        if new := [text for text in texts if text not in self._slot_of]:
            self._slot_of = {text: self._slot_of[text] for text in texts if text in self._slot_of}
            free = np.setdiff1d(np.arange(len(self._rows)), [*self._slot_of.values()])[: len(new)]
            self._rows[free] = rows = self._space.rows(new)
            self._with_inbox[free] = kernel(rows, self._space.inbox)
            self._among[free] = kernel(rows, self._rows)
            self._among[:, free] = self._among[free].T
            self._slot_of |= zip(new, free.tolist(), strict=True)
        return np.array([self._slot_of[text] for text in texts], dtype=np.int64)


def _sampled(labelled: list[Entry]) -> list[Entry]:
    """All entries if they are few, or else the latest: of the random ones, and of each class."""
    random = [row for row, entry in enumerate(labelled) if entry.reason == "random"]
    latest = class_by_class(np.arange(len(labelled))[::-1], _class_ids(labelled))
    kept = list(dict.fromkeys(random[-_MOST_RANDOM:] + latest[:_MOST_LEARNED].tolist()))
    return [labelled[row] for row in sorted(kept[:_MOST_LEARNED])]


def _class_ids(entries: Sequence[Entry]) -> Ints:
    """Classes are numbered in the order in which they first appear."""
    ids: dict[str, int] = {}
    return np.array([ids.setdefault(entry.label, len(ids)) for entry in entries], dtype=np.int64)
