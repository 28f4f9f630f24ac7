"""Passes the rows that a student is least sure of to its teacher."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bolt_core.arrays import Flags
from bolt_core.errors import BoltError
from bolt_workflow.classifier import Classifier
from bolt_workflow.rejection import UNREADABLE

_USUAL_DOUBTFUL = 0.1


@dataclass(frozen=True)
class Referral:
    """A student and its teacher, which answers about the share `doubtful` of usual texts."""

    student: Classifier
    teacher: Classifier
    doubtful: float = _USUAL_DOUBTFUL

    def __post_init__(self) -> None:
        if not self.student.is_student:
            raise BoltError("--teacher goes with a model that `bolt distill` made.")
        if self.student.classes != self.teacher.classes:
            raise BoltError("The teacher has other classes. Give the model that was distilled.")
        if not 0 <= self.doubtful <= 1:
            raise BoltError(f"--doubtful must be from 0 to 1, not {self.doubtful:g}.")

    def checked(
        self, top_k: int = 1, false_reject: float | None = None, min_confidence: float | None = None
    ) -> None:
        """Refuse the options that either model cannot serve."""
        for model in (self.student, self.teacher):
            model.checked(top_k, false_reject, min_confidence)

    def columns(
        self,
        texts: Sequence[str],
        top_k: int = 1,
        *,
        false_reject: float | None = None,
        min_confidence: float | None = None,
        explain: bool = False,
    ) -> dict[str, list[Any]]:
        """The columns of `Classifier.columns`, and `answered_by`."""
        self.checked(top_k, false_reject, min_confidence)
        ask = partial(
            Classifier.columns,
            top_k=top_k,
            false_reject=false_reject,
            min_confidence=min_confidence,
            explain=explain,
        )
        columns = ask(self.student, texts)
        is_referred = self.referred(columns, false_reject)
        if rows := np.flatnonzero(is_referred).tolist():
            theirs = ask(self.teacher, [texts[row] for row in rows])
            for name, values in theirs.items():
                for row, value in zip(rows, values, strict=True):
                    columns[name][row] = value
        return columns | {"answered_by": np.where(is_referred, "teacher", "student").tolist()}

    def referred(self, columns: dict[str, list[Any]], false_reject: float | None = None) -> Flags:
        """Which rows of the student's `columns` go to the teacher."""
        from bolt_ostc.student import OstcStudent

        method, budget = self.student.model.method, self.student.at(false_reject).budget
        assert isinstance(method, OstcStudent)
        assert budget is not None
        score, confidence = np.array([columns["score"], columns["confidence"]])
        is_readable: Flags = np.array([each != UNREADABLE for each in columns["reason"]], bool)
        is_doubtful = method.is_doubtful(score, confidence, budget.threshold, self.doubtful)
        return is_readable & is_doubtful


def with_teacher(
    model: Classifier, teacher: Classifier | None, doubtful: float | None
) -> Classifier | Referral:
    """What answers under the options `--teacher` and `--doubtful`."""
    if teacher is not None:
        return Referral(model, teacher, _USUAL_DOUBTFUL if doubtful is None else doubtful)
    if doubtful is not None:
        raise BoltError("--doubtful is the share of rows to pass to a teacher. Add --teacher.")
    return model
