"""Open-set metrics, in percent. Unknown is the positive class of the binary ones."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from sklearn import metrics

from bolt_core.arrays import Flags, Floats, Ints
from bolt_core.predictions import OpenSetPrediction, Outcome

OpenSetOutcome = Outcome[OpenSetPrediction]


def accuracy(outcome: OpenSetOutcome) -> float:
    return 100 * float(metrics.accuracy_score(*_with_unknown_class(outcome)))


def macro_f1(outcome: OpenSetOutcome) -> float | None:
    return _mean_defined(_class_f1(outcome))


def known_f1(outcome: OpenSetOutcome) -> float | None:
    return _mean_defined(_class_f1(outcome)[:-1])


def unknown_f1(outcome: OpenSetOutcome) -> float | None:
    return _mean_defined(_class_f1(outcome)[-1:]) if outcome.truly_unknown.any() else None


def matthews(outcome: OpenSetOutcome) -> float | None:
    """The correlation between being unknown and being rejected, as in BED."""
    return _binary(metrics.matthews_corrcoef, outcome, outcome.prediction.is_unknown)


def auroc(outcome: OpenSetOutcome) -> float | None:
    return _binary(metrics.roc_auc_score, outcome, outcome.prediction.score)


def aupr(outcome: OpenSetOutcome) -> float | None:
    return _binary(metrics.average_precision_score, outcome, outcome.prediction.score)


def fpr90(outcome: OpenSetOutcome) -> float | None:
    return _false_positive_rate(outcome, 0.90)


def fpr95(outcome: OpenSetOutcome) -> float | None:
    return _false_positive_rate(outcome, 0.95)


def _false_positive_rate(outcome: OpenSetOutcome, recall: float) -> float | None:
    """The share of known rows rejected when `recall` of the unknown rows are caught."""

    def at_recall(unknown: Flags, ranks: Ints) -> float:
        wronged, caught, _ = metrics.roc_curve(unknown, ranks)
        first = int(np.searchsorted(caught, recall))
        around = slice(first - 1, first + 1)
        return float(np.interp(recall, caught[around], wronged[around]))

    return _binary(at_recall, outcome, outcome.prediction.score)


def _binary(
    metric: Callable[[Flags, Ints], float], outcome: OpenSetOutcome, values: Floats | Flags
) -> float | None:
    """A metric of unknown against known, which is undefined without rows of both."""
    unknown = outcome.truly_unknown
    # A score may be infinite, which scikit-learn refuses, and only the order counts.
    ranks = np.unique(values, return_inverse=True)[1]
    return 100 * float(metric(unknown, ranks)) if 0 < unknown.sum() < len(unknown) else None


def _with_unknown_class(outcome: OpenSetOutcome) -> tuple[Ints, Ints]:
    answer, unknown = outcome.prediction, outcome.n_known
    return np.minimum(outcome.truth, unknown), np.where(answer.is_unknown, unknown, answer.nearest)


@lru_cache(maxsize=1)
def _class_f1(outcome: OpenSetOutcome) -> Floats:
    """F1 of each known class and then of unknown; NaN for one neither present nor predicted."""
    truth, predicted = _with_unknown_class(outcome)
    labels = np.arange(outcome.n_known + 1)
    f1: Floats = metrics.f1_score(
        truth, predicted, labels=labels, average=None, zero_division=np.nan
    )
    return 100 * f1


def _mean_defined(values: Floats) -> float | None:
    return None if np.isnan(values).all() else float(np.nanmean(values))
