"""What a teacher says of unlabelled texts, which is all that its student learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_core.calibration import Calibration
from bolt_core.errors import BoltError
from bolt_core.method import AnyMethod, FeatureMethod
from bolt_core.predictions import OpenSetPrediction
from bolt_core.progress import progress
from bolt_encoders.vectors import unit

_TEXTS_A_BLOCK = 1_024
# A few extreme scores would take up the whole of a regression.
_SHARE_CLIPPED = 0.002


@dataclass(frozen=True, eq=False)
class Lesson:
    """Distinct texts, with a teacher's answers and its vectors, which may have no column."""

    texts: list[str]
    answer: OpenSetPrediction
    vectors: Floats

    @classmethod
    def of(cls, teacher: AnyMethod, texts: Sequence[str]) -> Self:
        parts = []
        with progress("Asking the teacher", len(texts)) as advance:
            for start in range(0, len(texts), _TEXTS_A_BLOCK):
                parts.append(_asked(teacher, texts[start : start + _TEXTS_A_BLOCK]))
                advance(len(parts[-1][1]))
        answers, vectors = zip(*parts, strict=True)
        return cls(list(texts), OpenSetPrediction.joined(answers), unit(np.vstack(vectors)))

    def take(self, rows: Ints) -> Self:
        texts = [self.texts[row] for row in rows]
        return replace(self, texts=texts, answer=self.answer.take(rows), vectors=self.vectors[rows])

    @property
    def scores(self) -> Floats:
        return _clipped(self.answer.score)

    def chances(self, n_known: int) -> Floats:
        """The teacher's chance of each class, or else 1 for the class that it chose."""
        given = self.answer.probabilities
        return self.choices(n_known) if given is None else given.astype(np.float32)

    def choices(self, n_known: int) -> Floats:
        return np.eye(n_known, dtype=np.float32)[self.answer.nearest]

    def class_scores(self, n_known: int) -> Floats:
        """Each class's score against the row's others, at the same spread for every class."""
        given = self.answer.class_scores
        scores = self.choices(n_known) if given is None else _clipped(given)
        centred = scores - scores.mean(axis=1, keepdims=True)
        scaled: Floats = centred / np.maximum(centred.std(axis=0), 1e-6)
        return scaled

    def like_known(self, calibration: Calibration | None) -> Ints:
        """Rows, with repeats, that stand in for known texts, since none has a label.

        The teacher scores them as it scored held-out known texts, or else it accepts them.
        """
        if calibration is None:
            return np.flatnonzero(~self.answer.is_unknown)
        order = np.argsort(self.answer.score, kind="stable")
        shares = (np.arange(len(order)) + 0.5) / len(order)
        wanted = np.quantile(calibration.known_scores, shares, method="weibull")
        found = np.searchsorted(self.answer.score[order], wanted)
        return np.take(order, found, mode="clip")


def _asked(teacher: AnyMethod, texts: Sequence[str]) -> tuple[OpenSetPrediction, Floats]:
    if isinstance(teacher, FeatureMethod):
        features = teacher.features(texts)
        return teacher.predict_features(features), teacher.embed_features(features)
    answer = teacher.predict(texts)
    try:
        return answer, teacher.embed_texts(texts)
    except BoltError:  # It has no encoder.
        return answer, np.zeros((len(texts), 0), dtype=np.float32)


def _clipped(values: Floats) -> Floats:
    limits = np.quantile(values[np.isfinite(values)], [_SHARE_CLIPPED, 1 - _SHARE_CLIPPED])
    return values.clip(*limits).astype(np.float32)
