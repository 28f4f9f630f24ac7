"""The rows that our own methods learn from, and the sets of them that are held out in turn."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bolt_core.arrays import Flags, Floats, Ints
from bolt_core.digest import content_order
from bolt_core.errors import BoltError
from bolt_encoders.features import Features
from bolt_encoders.vectors import membership, rank_within

_MOST_ROWS_OF_A_TEMPLATE = 8
_MOST_CALIBRATION_ROWS = 3000
_LEAST_LANDMARKS_A_CLASS = 5
_EVEN_SUPPORT, _ROWS_WITH_A_PHRASE, _SHARE_IN_PHRASES = 0.7, 0.25, 0.3


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """Features with their labels and template ids. The label `n_known` marks an unknown text."""

    features: Features
    labels: Ints
    templates: Ints
    n_known: int

    @classmethod
    def shuffled(cls, features: Features, labels: Ints, n_known: int, seed: int) -> Self:
        """The rows in random order, a few at most from each template."""
        order = np.random.default_rng(seed).permutation(content_order(features.texts)).astype(int)
        templates = features.take(order).templates(within=labels[order])
        is_kept = rank_within(templates) < _MOST_ROWS_OF_A_TEMPLATE
        kept = order[is_kept]
        return cls(features.take(kept), labels[kept], templates[is_kept], n_known)

    def is_templated(self, support: Floats) -> bool:
        """Whether the known rows are too alike to tell how a new text will score.

        So they are if each class is one template, or if much of a text is a phrase of its class
        and the held-out rows all get about the same `support`, which natural texts never do.
        """
        known = self.labels < self.n_known
        if len(np.unique(self.templates[known])) == self.n_known:
            return True
        if np.quantile(support, 0.05) < _EVEN_SUPPORT * np.median(support):
            return False
        present = self.features.ngrams[known].sign().astype(np.float32)
        labels, sizes = self.labels[known], np.bincount(self.labels[known])
        counts = membership(labels, self.n_known) @ present
        least = np.maximum(_ROWS_WITH_A_PHRASE * sizes, 3)
        counts.data *= counts.data >= np.repeat(least, np.diff(counts.indptr))
        return bool(counts.sum() > _SHARE_IN_PHRASES * present.sum())

    def landmarks(self, count: int) -> Ints:
        """Rows to approximate with, or none where the exact solution costs no more.

        The classes take turns at first, so that the first half has every class too.
        """
        turns = np.minimum(rank_within(self.labels), _LEAST_LANDMARKS_A_CLASS)
        count = max(count, int((turns < _LEAST_LANDMARKS_A_CLASS).sum()))
        return np.argsort(turns, kind="stable")[: count if len(turns) > 2 * count else 0]

    def calibration_sets(self, landmarks: Ints, is_learned: Flags) -> list[Ints]:
        """Sets of rows to leave out together, so that none is judged by its own near-duplicate."""
        labels, class_sizes = self.labels, np.bincount(self.labels)
        for groups in (self.templates, np.arange(len(labels))):
            by_group = np.argsort(groups, kind="stable")
            # A landmark stays in the model when it is left out, which no new text can count on.
            by_group = by_group[~np.isin(groups[by_group], groups[landmarks])]
            sets = np.split(by_group, np.flatnonzero(np.diff(groups[by_group])) + 1)
            # Leaving out a whole class would score an unknown text, not a known one.
            usable = [
                rows for rows in sets if len(rows) and len(rows) < class_sizes[labels[rows[0]]]
            ]
            # The rows are in random order, and so are then the sets.
            usable.sort(key=lambda rows: (bool(is_learned[rows[0]]), rows[0]))
            known = [rows for rows in usable if labels[rows[0]] < self.n_known]
            unknown = [rows for rows in usable if labels[rows[0]] == self.n_known]
            if known:
                return [*known[:_MOST_CALIBRATION_ROWS], *unknown[:_MOST_CALIBRATION_ROWS]]
        raise BoltError(
            "Every class has one example. Setting a threshold needs a class with two, "
            "or the method ostc-seeded."
        )


def unlabelled_sample(features: Features, labelled: int, seed: int, most: int) -> Features:
    """Distinct texts that follow the `labelled` first and repeat none, a few of each template."""
    seen = set(features.texts[:labelled])
    texts = enumerate(features.texts[labelled:], labelled)
    distinct = {text: row for row, text in texts if text and text not in seen}
    fresh = features.take(np.array(list(distinct.values()), dtype=np.int64))
    shuffled = TrainingRows.shuffled(fresh, np.zeros(len(fresh), np.int64), 1, seed)
    return shuffled.features.take(slice(most))
