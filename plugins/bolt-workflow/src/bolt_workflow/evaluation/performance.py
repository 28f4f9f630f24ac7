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
    """Shares from 0 to 1, or None where the rows or the model leave one undefined.

    `accuracy` and `macro_f1` are those of the nearest class on known rows, before any rejection.
    `classes` and `confusions` describe the final answers, and the weakest class comes first.
    The threshold of a point is a lowest confidence or a highest score, as `ranked_by` says.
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
