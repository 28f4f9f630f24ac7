"""How each class fares before and after a promotion."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bolt_core.digest import content_order
from bolt_core.predictions import NONE
from bolt_core.progress import progress
from bolt_encoders.vectors import rank_within
from bolt_workflow.examples import Examples
from bolt_workflow.figures import Labels, class_figures
from bolt_workflow.fitted import FittedMethod

_FOLDS = 5
_ENOUGH_ROWS = 2_000


@dataclass(frozen=True)
class Change:
    """F1 in percent, on `rows` rows of the class."""

    label: str
    rows: int
    before: float
    after: float


def changes(classes: Sequence[str], truth: Labels, before: Labels, after: Labels) -> list[Change]:
    """The greatest loss comes first. A class without rows is left out."""
    old, new = (class_figures(classes, truth, answers) for answers in (before, after))
    found = [
        Change(a.label, a.rows, round(100 * a.f1, 1), round(100 * b.f1, 1))
        for a, b in zip(old, new, strict=True)
    ]
    return sorted(found, key=lambda change: change.after - change.before)


def cross_validated(
    fitted: FittedMethod, before: Examples, after: Examples, clustered: set[str]
) -> list[Change]:
    """Refit both models without a fifth of the rows, since the real ones have seen them all.

    `clustered` texts never judge, because their labels are guesses.
    """
    rows = before.rows.take(content_order(before.rows.texts))
    pairs = zip(rows.texts, rows.labels.tolist(), strict=True)
    label_of = {text: label for text, label in pairs if text not in clustered}
    texts, labels = list(label_of), np.array(list(label_of.values()), dtype=np.int64)
    # Two rows of each class always stay in training.
    ranks = rank_within(labels)
    folds = np.where(np.bincount(labels)[labels] > 2, (ranks + labels) % _FOLDS, NONE)
    judged: list[str] = []
    answers: tuple[list[str | None], list[str | None]] = ([], [])
    with progress("Comparing the old classes") as advance:
        for fold in range(_FOLDS):
            held_out = [texts[row] for row in np.flatnonzero(folds == fold)]
            if held_out and len(judged) < _ENOUGH_ROWS:
                judged += held_out
                for examples, answered in zip((before, after), answers, strict=True):
                    answered += _predict_unseen(fitted, examples, held_out)
                advance(1)
            if judged and fitted.method.trains:
                break
    return changes(before.classes, [before.classes[label_of[text]] for text in judged], *answers)


def _predict_unseen(fitted: FittedMethod, examples: Examples, texts: list[str]) -> list[str | None]:
    hidden = set(texts)
    kept = examples.rows.take([i for i, t in enumerate(examples.rows.texts) if t not in hidden])
    present, ids = np.unique(kept.labels, return_inverse=True)
    classes = tuple(examples.classes[index] for index in present)
    refit = fitted.refit(replace(examples, classes=classes, rows=replace(kept, labels=ids)))
    return [None if id_ == NONE else classes[id_] for id_ in refit.predict(texts).label]
