"""The figures of one classifier on labelled rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from bolt_core.arrays import Flags, Floats
from bolt_core.predictions import NONE, OpenSetPrediction, Outcome
from bolt_ostc.metrics import auroc
from bolt_workflow.evaluation.coverage import Curve, Point
from bolt_workflow.figures import ClassFigures, Confusion, class_figures, confusions, share

Answers = Outcome[OpenSetPrediction]

_PRECISIONS = (0.8, 0.9, 0.95, 0.99)
_BINS = 10


@dataclass(frozen=True)
class UnknownFigures:
    """The share of the rows of a label that the model lacks which it rejects."""

    label: str
    rows: int
    caught: float


@dataclass(frozen=True)
class Bin:
    """Rows of about one confidence, and the share of them whose nearest class is right."""

    rows: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Performance:
    """A classifier's figures on labelled rows, as shares from 0 to 1.

    A figure is None if the rows or the model leave it undefined.

    Attributes:
        accuracy, macro_f1: These judge the nearest class on known rows, before any rejection.
        coverage: The share of all rows that is accepted.
        precision: The share of accepted rows that is right. An accepted unknown row is wrong.
        false_reject, unknown_recall: The shares of known and of unknown rows that are rejected.
        auroc: The chance that an unknown row has a higher `score` than a known one.
        calibration_error, calibration_error_with_unknowns: The mean gap between confidence and
            accuracy in ten bins of equal width, on known rows and on all rows.
        classes, confusions: Each class's precision, recall and F1, weakest first, and the commonest
            mistakes. They describe the final answers, so a rejected row lowers its class's recall.
        unknown_labels: The share that is rejected of each label that the model lacks.
        ranked_by: "confidence" if the thresholds below are minimum confidences, or "score" if they
            are highest scores.
        at_precision: For a few precisions, the threshold that accepts the most rows while these
            rows keep that precision. It leaves no margin for new rows.
        curve, reliability: The points of the plots of precision against coverage, and of accuracy
            against confidence.

    Example:
        >>> from bolt_workflow import evaluate
        >>> 0.5 < evaluate("model", "test.csv").performance.auroc <= 1
        True
    """

    accuracy: float | None
    macro_f1: float | None
    coverage: float | None
    precision: float | None
    false_reject: float | None
    unknown_recall: float | None
    auroc: float | None
    calibration_error: float | None
    calibration_error_with_unknowns: float | None
    classes: list[ClassFigures]
    unknown_labels: list[UnknownFigures]
    confusions: list[Confusion]
    ranked_by: str
    at_precision: dict[str, Point | None]
    curve: list[Point]
    reliability: list[Bin]


def measure(
    classes: Sequence[str], labels: Sequence[str], answers: Answers, curve: Curve
) -> Performance:
    """`labels` spells each row's truth as the user did, whether or not it is among `classes`."""
    answer, is_unknown = answers.prediction, answers.truly_unknown
    is_right, is_rejected, is_known = (
        answer.nearest == answers.truth,
        answer.is_unknown,
        ~is_unknown,
    )
    said = [None if id_ == NONE else classes[id_] for id_ in answer.label]
    nearest = [classes[id_] for id_ in answer.nearest[is_known]]
    closed_set = class_figures(classes, list(compress(labels, is_known)), nearest)
    caught = Counter(compress(labels, is_unknown & is_rejected))
    area = auroc(answers)
    reliability = _reliability(answer.confidence, is_right, is_known)
    with_unknowns = _reliability(answer.confidence, is_right, is_known | is_unknown)
    return Performance(
        accuracy=share(is_right[is_known]),
        macro_f1=share([each.f1 for each in closed_set]),
        coverage=share(~is_rejected),
        precision=share(is_right[~is_rejected]),
        false_reject=share(is_rejected[is_known]),
        unknown_recall=share(is_rejected[is_unknown]),
        auroc=None if area is None else round(area / 100, 4),
        calibration_error=_calibration_error(reliability),
        calibration_error_with_unknowns=_calibration_error(with_unknowns * int(is_unknown.any())),
        classes=sorted(class_figures(classes, labels, said), key=lambda each: each.f1),
        unknown_labels=[
            UnknownFigures(label, rows, round(caught[label] / rows, 4))
            for label, rows in Counter(compress(labels, is_unknown)).most_common()
        ],
        confusions=confusions(labels, said),
        ranked_by="score" if answer.confidence is None else "confidence",
        at_precision={f"{each:g}": curve.widest(each, is_vouched=False) for each in _PRECISIONS},
        curve=curve.points(),
        reliability=reliability,
    )


def _reliability(confidence: Floats | None, is_right: Flags, is_counted: Flags) -> list[Bin]:
    if confidence is None:
        return []
    bins = np.where(is_counted, np.minimum(confidence * _BINS, _BINS - 1).astype(int), NONE)
    members = (bins == each for each in np.unique(bins[is_counted]))
    return [
        Bin(int(rows.sum()), *(round(float(x[rows].mean()), 4) for x in (confidence, is_right)))
        for rows in members
    ]


def _calibration_error(bins: list[Bin]) -> float | None:
    """The expected calibration error: the mean gap between confidence and accuracy."""
    gaps = [abs(each.confidence - each.accuracy) for each in bins]
    return round(float(np.average(gaps, weights=[b.rows for b in bins])), 4) if bins else None
