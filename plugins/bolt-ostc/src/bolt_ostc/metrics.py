"""Open-set metrics, in percent. Unknown is the positive class of the binary ones."""

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_core.predictions import OpenSetPrediction, Outcome

OpenSetOutcome = Outcome[OpenSetPrediction]


def accuracy(outcome: OpenSetOutcome) -> float:
    truth, predicted = _with_unknown_class(outcome)
    return 100 * float(np.mean(truth == predicted))


def macro_f1(outcome: OpenSetOutcome) -> float | None:
    return _mean_defined(_class_f1(outcome))


def known_f1(outcome: OpenSetOutcome) -> float | None:
    return _mean_defined(_class_f1(outcome)[:-1])


def unknown_f1(outcome: OpenSetOutcome) -> float | None:
    return _mean_defined(_class_f1(outcome)[-1:]) if outcome.truly_unknown.any() else None


def matthews(outcome: OpenSetOutcome) -> float | None:
    """The correlation between being unknown and being rejected, as in BED."""
    unknown, rejected = outcome.truly_unknown, outcome.prediction.is_unknown
    if not _has_both_kinds(outcome):
        return None
    return 100 * float(np.corrcoef(unknown, rejected)[0, 1]) if rejected.std() else 0.0


def auroc(outcome: OpenSetOutcome) -> float | None:
    if not _has_both_kinds(outcome):
        return None
    caught, wronged = _rejection_counts(outcome)
    return 100 * float(np.trapezoid(caught / caught[-1], wronged / wronged[-1]))


def aupr(outcome: OpenSetOutcome) -> float | None:
    """Average precision."""
    if not _has_both_kinds(outcome):
        return None
    caught, wronged = _rejection_counts(outcome)
    precision = caught[1:] / (caught + wronged)[1:]
    return 100 * float(precision @ np.diff(caught) / caught[-1])


def fpr90(outcome: OpenSetOutcome) -> float | None:
    return _false_positive_rate(outcome, 0.90)


def fpr95(outcome: OpenSetOutcome) -> float | None:
    return _false_positive_rate(outcome, 0.95)


def _false_positive_rate(outcome: OpenSetOutcome, recall: float) -> float | None:
    """The share of known rows rejected when `recall` of the unknown rows are caught."""
    if not _has_both_kinds(outcome):
        return None
    caught, wronged = _rejection_counts(outcome)
    first = int(np.searchsorted(caught / caught[-1], recall))
    around = slice(first - 1, first + 1)
    return 100 * float(
        np.interp(recall, caught[around] / caught[-1], wronged[around]) / wronged[-1]
    )


def _rejection_counts(outcome: OpenSetOutcome) -> tuple[Ints, Ints]:
    """Unknown and known rows rejected as the threshold falls through each distinct score."""
    _, rank = np.unique(-outcome.prediction.score, return_inverse=True)
    unknown = outcome.truly_unknown
    caught, wronged = (
        np.bincount(rank[rows] + 1, minlength=rank.max() + 2).cumsum()
        for rows in (unknown, ~unknown)
    )
    return caught, wronged


def _has_both_kinds(outcome: OpenSetOutcome) -> bool:
    return bool(0 < outcome.truly_unknown.sum() < len(outcome.truth))


def _with_unknown_class(outcome: OpenSetOutcome) -> tuple[Ints, Ints]:
    answer, unknown = outcome.prediction, outcome.n_known
    return np.minimum(outcome.truth, unknown), np.where(answer.is_unknown, unknown, answer.nearest)


def _class_f1(outcome: OpenSetOutcome) -> Floats:
    """F1 of each known class and then of unknown; NaN for one neither present nor predicted."""
    truth, predicted = _with_unknown_class(outcome)
    size = outcome.n_known + 1
    hits = np.bincount(truth[truth == predicted], minlength=size)
    mentions = np.bincount(truth, minlength=size) + np.bincount(predicted, minlength=size)
    return np.where(mentions > 0, 200 * hits / np.maximum(mentions, 1), np.nan)


def _mean_defined(values: Floats) -> float | None:
    return None if np.isnan(values).all() else float(np.nanmean(values))
