"""How each class fares before and after a promotion.

With `--test FILE`, both models are scored on your labelled rows. Otherwise, both are fitted again
without a fifth of the rows and scored on those, in up to five turns, or in one for a method that
trains a network. An old class is then scored only on rows that you labelled, and a new class
against its own cluster. A low F1 shows that the model cannot tell the class from the others. A high
one does not show that the cluster is one topic, or holds all of it. On a few dozen rows, a change
of several points is chance. A new class with an F1 under 60 causes a warning.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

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
# There are ten refits, and unlabelled texts take most of their time.
_MOST_UNLABELLED = 500
_WEAK_BELOW = 60

logger = logging.getLogger("bolt")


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

    The labels of `clustered` texts are guesses, so they judge only the classes that `before`
    lacks, which have no others. Names and seeds judge nothing.
    """
    added = [name for name in after.classes if name not in before.classes]
    has_old_rows = bool(before.classes) and not before.are_seeds
    rows = after.rows.take(content_order(after.rows.texts))
    label_of = {
        text: label
        for text, label in zip(rows.texts, rows.labels.tolist(), strict=True)
        if after.classes[label] in added or (has_old_rows and text not in clustered)
    }
    texts, labels = list(label_of), np.array(list(label_of.values()), dtype=np.int64)
    # Two rows of each class always stay in training.
    ranks = rank_within(labels)
    folds = np.where(np.bincount(labels)[labels] > 2, (ranks + labels) % _FOLDS, NONE)
    judged: list[str] = []
    earlier: list[str | None] = []
    later: list[str | None] = []
    with progress("Scoring the classes") as advance:
        for fold in range(_FOLDS):
            held_out = [texts[row] for row in np.flatnonzero(folds == fold)]
            if held_out and len(judged) < _ENOUGH_ROWS:
                judged += held_out
                unanswered = [None] * len(held_out)
                earlier += _predict_unseen(fitted, before, held_out) if has_old_rows else unanswered
                later += _predict_unseen(fitted, after, held_out)
                advance(1)
            if judged and fitted.method.trains:
                break
    columns: list[Labels] = [[after.classes[label_of[text]] for text in judged], earlier, later]
    is_given = [text not in clustered for text in judged]
    given = [list(compress(column, is_given)) for column in columns]
    return changes(before.classes, *given) + changes(added, *columns)


def warn_of_weak(classes: Sequence[str], scored: Sequence[Change]) -> None:
    """Name each of the new `classes` that has a low F1, or none."""
    f1_of = {change.label: change.after for change in scored}
    for name in classes:
        if name not in f1_of:
            logger.warning("The new class '%s' has too few rows to be scored on.", name)
        elif f1_of[name] < _WEAK_BELOW:
            logger.warning(
                "The new class '%s' is weak, with an F1 of %.0f. Merge it into a class that it "
                "resembles, remove its stray texts, or label more rows of it.",
                *(name, f1_of[name]),
            )


def _predict_unseen(fitted: FittedMethod, examples: Examples, texts: list[str]) -> list[str | None]:
    hidden = set(texts)
    kept = examples.rows.take([i for i, t in enumerate(examples.rows.texts) if t not in hidden])
    present, ids = np.unique(kept.labels, return_inverse=True)
    classes = tuple(examples.classes[index] for index in present)
    rows, unlabelled = replace(kept, labels=ids), examples.unlabelled[:_MOST_UNLABELLED]
    refit = fitted.refit(replace(examples, classes=classes, rows=rows, unlabelled=unlabelled))
    return [None if id_ == NONE else classes[id_] for id_ in refit.predict(texts).label]
