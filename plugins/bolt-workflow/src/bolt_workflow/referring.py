"""Passes the rows that a student is least sure of to its teacher."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bolt_core.arrays import Flags
from bolt_core.errors import BoltError
from bolt_workflow.classifier import Classifier
from bolt_workflow.rejection import UNREADABLE

DEFAULT_DOUBTFUL = 0.1


@dataclass(frozen=True)
class Referral:
    """A student and its teacher, which answers about the share `doubtful` of usual texts."""

    student: Classifier
    teacher: Classifier
    doubtful: float = DEFAULT_DOUBTFUL

    def __post_init__(self) -> None:
        if not self.student.is_student:
            raise BoltError("--teacher goes with a model that `bolt distill` made.")
        if self.student.classes != self.teacher.classes:
            raise BoltError("The teacher has other classes. Give the model that was distilled.")
        if not 0 <= self.doubtful <= 1:
            raise BoltError(f"--doubtful must be from 0 to 1, not {self.doubtful:g}.")

    def columns(
        self, texts: Sequence[str], top_k: int = 1, *, explain: bool = False
    ) -> dict[str, list[Any]]:
        """The columns of `Classifier.columns`, and `answered_by`."""
        self.teacher.checked(top_k)
        columns = self.student.columns(texts, top_k, explain=explain)
        is_referred = self.referred(columns)
        if rows := np.flatnonzero(is_referred).tolist():
            theirs = self.teacher.columns([texts[row] for row in rows], top_k, explain=explain)
            for name, values in theirs.items():
                for row, value in zip(rows, values, strict=True):
                    columns[name][row] = value
        return columns | {"answered_by": np.where(is_referred, "teacher", "student").tolist()}

    def referred(self, columns: dict[str, list[Any]]) -> Flags:
        """Which rows of the student's `columns` go to the teacher."""
        from bolt_ostc.student import OstcStudent

        method, budget = self.student.model.method, self.student.budget
        assert isinstance(method, OstcStudent)
        assert budget is not None
        score, confidence = np.array([columns["score"], columns["confidence"]])
        is_readable: Flags = np.array([each != UNREADABLE for each in columns["reason"]], bool)
        is_doubtful = method.is_doubtful(score, confidence, budget.threshold, self.doubtful)
        return is_readable & is_doubtful
