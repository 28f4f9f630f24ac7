"""What a lesson says of itself: how the model has improved, and which labels look wrong."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from bolt_core.arrays import Flags, Floats
from bolt_datasets.labels import NONE_OF_THESE
from bolt_workflow.auditing.wrong_labels import suspects_among
from bolt_workflow.labelling.learner import Lesson
from bolt_workflow.labelling.sheet import Entry
from bolt_workflow.labelling.space import TextSpace

LEAST_MEASURED = 5
_POINTS = 6


class Point(NamedTuple):
    """The accuracy after so many `answers`, with Wilson's 95% interval."""

    answers: int
    accuracy: float
    low: float
    high: float


def learning_curve(lesson: Lesson) -> list[Point]:
    """The accuracy of models that have learned the first few answers, and at last all of them.

    Each is measured on the same random texts, and no text by a model that has learned it.
    """
    is_random = np.array([entry.reason == "random" for entry in lesson.entries], dtype=bool)
    if is_random.sum() < LEAST_MEASURED:
        return []
    is_answer = np.array([entry.reason != "given" for entry in lesson.entries])
    numbers, curve = is_answer.cumsum() * is_answer, []
    for answers in np.unique(np.linspace(0, numbers.max(), _POINTS + 1).round().astype(int)):
        if (is_used := numbers <= answers).any():
            weights, held_out = lesson.fit(is_used)
            outputs = lesson.kernel[:, is_used] @ weights
            outputs[is_used] = held_out
            is_right = _is_right(lesson, is_used, outputs)[is_random]
            test = binomtest(int(is_right.sum()), len(is_right))
            curve.append(Point(int(answers), test.statistic, *test.proportion_ci(method="wilson")))
    return curve


def suspects(lesson: Lesson, space: TextSpace) -> list[Entry]:
    """The entries that `audit` doubts, with the class that each reads like as its suggestion."""
    known = [row for row, entry in enumerate(lesson.entries) if entry.label != NONE_OF_THESE]
    entries = [lesson.entries[row] for row in known]
    found = suspects_among(space.rows([entry.text for entry in entries]), lesson.labels[known])
    return [
        replace(entries[position], suggestion=lesson.classes[likely])
        for position, _, likely in found
        if entries[position].status != "checked"
    ]


def _is_right(lesson: Lesson, is_used: Flags, outputs: Floats) -> Flags:
    """A text cannot be right by chance where the model has seen no other text of its class."""
    sizes = np.bincount(lesson.labels[is_used], minlength=len(lesson.classes))
    is_right: Flags = outputs.argmax(axis=1) == lesson.labels
    return is_right & (sizes[lesson.labels] > is_used)
