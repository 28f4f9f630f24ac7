"""What a fitted classifier can be expected to do, estimated from its own examples."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bolt_core.calibration import Calibration
from bolt_core.digest import text_digest
from bolt_core.predictions import OpenSetPrediction, Outcome
from bolt_core.progress import progress
from bolt_core.protocol import hold_out_dev
from bolt_core.training_set import Labelled
from bolt_encoders.vectors import rank_within
from bolt_workflow.examples import Examples
from bolt_workflow.figures import ClassFigures, Confusion, class_figures, confusions, share
from bolt_workflow.fitted import MOST_UNLABELLED_IN_A_REFIT, SEEDED_METHOD, FittedMethod

_BUDGETS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2)
_SHARE_HIDDEN = 0.2
_MOST_ROWS_A_TURN = 3000
_CONFUSIONS_KEPT = _WEAKEST_CLASSES_KEPT = 5

Texts = tuple[str, ...]
HeldOut = Outcome[OpenSetPrediction]


@dataclass(frozen=True)
class TradeOff:
    false_reject: float
    unknown_recall: float


@dataclass(frozen=True)
class Expectations:
    """What to expect of a classifier on texts like its examples, as shares from 0 to 1.

    A figure is None if it cannot be estimated, as with a model made from class names.
    Near-duplicates are held out together, so that they do not pass for varied texts.

    Attributes:
        held_out_rows: How many rows were answered as if the model had not learned them.
        accuracy, mean_class_accuracy: The share of those rows whose nearest class is right before
            any rejection, and its mean over the classes.
        accuracy_is_lower_bound: Whether `bolt label` chose the rows for being hard.
        false_reject, false_reject_interval: The share of known texts that is rejected, and its 95%
            interval. With n held-out rows, it cannot be set below 1 / (n + 1), except to 0.
        unknown_recall: The share of unknown texts that is caught. It is estimated by fitting again
            on up to 3,000 rows, with a fifth of the classes hidden in each turn. Off-topic texts
            are easier to catch than these.
        marked_unknown_recall: The share that is caught of the rows with the unknown label.
        trade_off: The `unknown_recall` at other values of `false_reject`.
        weakest_classes, confusions: Up to five classes with the lowest recall, and the five
            commonest mistakes.

    Example:
        >>> from bolt_workflow import Classifier
        >>> Classifier.load("model").expectations["false_reject"]
        0.05
    """

    held_out_rows: int = 0
    accuracy: float | None = None
    false_reject: float | None = None
    false_reject_interval: tuple[float, float] | None = None
    unknown_recall: float | None = None
    marked_unknown_recall: float | None = None
    trade_off: list[TradeOff] = field(default_factory=list)
    confusions: list[Confusion] = field(default_factory=list)
    mean_class_accuracy: float | None = None
    weakest_classes: list[ClassFigures] = field(default_factory=list)
    accuracy_is_lower_bound: bool = False


@dataclass(frozen=True, eq=False)
class _Turn:
    """One refit. `held_out` has the original class ids."""

    calibration: Calibration | None
    hidden: OpenSetPrediction
    held_out: HeldOut


def estimate(fitted: FittedMethod, examples: Examples, turns: int | None) -> Expectations:
    """The expectations, from the method's own held-out answers or else rows kept from refits."""
    # Seeds resemble each other, and say nothing of how real texts will fare.
    if examples.are_seeds or fitted.spec.name == SEEDED_METHOD:
        return Expectations()
    held_out, gives_class = fitted.held_out, "class" in fitted.spec.gives
    if turns is None:
        turns = 1 if fitted.method.trains else round(1 / _SHARE_HIDDEN)
    done = _take_turns(fitted, examples, turns)
    if held_out is None and done:
        held_out = done[0].held_out

    truth, nearest, marked = np.zeros(0, dtype=int), np.zeros(0, dtype=int), np.zeros(0, dtype=bool)
    rejected = marked
    if held_out is not None:
        known, answer = ~held_out.truly_unknown, held_out.prediction
        truth, nearest = held_out.truth[known], answer.nearest[known]
        rejected, marked = answer.is_unknown[known], answer.is_unknown[~known]
    if not len(marked) and examples.unknown:
        marked = fitted.predict(examples.unknown).is_unknown
    rate, interval = _false_rejection(fitted, rejected)
    named = [[examples.classes[id_] for id_ in ids if gives_class] for ids in (truth, nearest)]
    by_class = sorted(class_figures(examples.classes, *named), key=lambda c: (c.recall, c.f1))
    return Expectations(
        held_out_rows=len(truth),
        accuracy=_share([truth == nearest]) if gives_class else None,
        false_reject=rate,
        false_reject_interval=interval,
        unknown_recall=_share([turn.hidden.is_unknown for turn in done]),
        marked_unknown_recall=_share([marked]),
        trade_off=[] if rate is None else _trade_off(done),
        confusions=confusions(*named)[:_CONFUSIONS_KEPT],
        mean_class_accuracy=share([each.recall for each in by_class]),
        weakest_classes=[each for each in by_class[:_WEAKEST_CLASSES_KEPT] if each.recall < 1],
        accuracy_is_lower_bound=examples.are_hard,
    )


def _take_turns(fitted: FittedMethod, examples: Examples, turns: int) -> list[_Turn]:
    rng, keeps_rows_back = np.random.default_rng(fitted.method.seed), fitted.held_out is None
    rows = examples.rows.take(rng.permutation(len(examples.rows)))
    quotas = np.bincount(rows.labels) * _MOST_ROWS_A_TURN / len(rows)
    rows = rows.take(np.flatnonzero(rank_within(rows.labels) < np.maximum(quotas, 3)[rows.labels]))
    count = len(examples.classes)
    hidden_sets = np.array_split(rng.permutation(count), min(count, round(1 / _SHARE_HIDDEN)))
    unlabelled, done = examples.unlabelled if fitted.takes_unlabelled else (), []
    with progress("Hiding classes in turn", min(turns, len(hidden_sets))) as advance:
        for hidden in hidden_sets[:turns]:
            is_hidden = np.isin(rows.labels, hidden)
            shown, ids = np.unique(rows.labels[~is_hidden], return_inverse=True)
            train = Labelled(rows.take(np.flatnonzero(~is_hidden)).texts, ids)
            train, back = hold_out_dev(train) if keeps_rows_back else (train, Labelled())
            # Most methods that train need two classes to tell apart.
            is_one_class = keeps_rows_back and len(shown) < 2
            if is_one_class or np.bincount(train.labels, minlength=1).max() < 2:
                continue
            classes = tuple(examples.classes[index] for index in shown)
            unseen = rows.take(np.flatnonzero(is_hidden)).texts
            traffic, unseen = _traffic_with(unseen, unlabelled, is_hidden.mean())
            refit = fitted.refit(replace(examples, classes=classes, rows=train, unlabelled=traffic))
            answer = refit.predict(back.texts + unseen)
            kept, rest = np.split(np.arange(len(answer.score)), [len(back)])
            of_kept = replace(answer.take(kept), nearest=shown[answer.nearest[kept]])
            held_out = Outcome(shown[back.labels], count, of_kept)
            done.append(_Turn(refit.calibration, answer.take(rest), held_out))
            advance(1)
    return done


def _traffic_with(hidden: Texts, unlabelled: Texts, share_hidden: float) -> tuple[Texts, Texts]:
    """The unlabelled texts of a refit, with some `hidden` ones among them, and the hidden rest.

    A class that nobody labelled would still be in the traffic. It gets its share of the labelled
    rows there, but at most half of its texts, since only the others may be scored.
    """
    distinct, size = list(dict.fromkeys(hidden)), min(len(unlabelled), MOST_UNLABELLED_IN_A_REFIT)
    planted = set(distinct[: min(len(distinct) // 2, int(share_hidden * size))])
    traffic = sorted([*planted, *unlabelled[: size - len(planted)]], key=text_digest)
    return tuple(traffic), tuple(text for text in hidden if text not in planted)


def _false_rejection(
    fitted: FittedMethod, rejected: np.ndarray
) -> tuple[float | None, tuple[float, float] | None]:
    """The rate and its 95% interval, from the Beta law of a threshold among n scores."""
    from scipy.special import betaincinv

    calibration = fitted.calibration
    if calibration and calibration.fixed_threshold is None:
        if calibration.false_reject == 0:
            return 0.0, (0.0, 0.0)
        # The threshold is at most the highest score, which a new one exceeds once in n + 1.
        total = len(calibration.known_scores) + 1.0
        above = float(np.clip(calibration.false_reject * total, 1, total - 1))
    # Held-out answers that could not place the threshold cannot measure it either.
    elif len(rejected) and fitted.held_out is None:
        total, above = len(rejected) + 1.0, rejected.sum() + 0.5
    else:
        return None, None
    low, high = betaincinv(above, total - above, [0.025, 0.975])
    return round(above / total, 4), (round(float(low), 4), round(float(high), 4))


def _trade_off(turns: list[_Turn]) -> list[TradeOff]:
    scored = [(turn.calibration, turn.hidden.score) for turn in turns if turn.calibration]
    recalls = {
        budget: _share([hidden > known.at(budget).threshold for known, hidden in scored])
        for budget in _BUDGETS
    }
    return [TradeOff(budget, recall) for budget, recall in recalls.items() if recall is not None]


def _share(flags: Sequence[np.ndarray]) -> float | None:
    return share(np.concatenate(flags)) if flags else None
