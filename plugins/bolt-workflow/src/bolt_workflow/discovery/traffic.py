"""The texts to sort, with repeats folded, and a sample of them to learn from."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Self

import numpy as np

from bolt_core.arrays import Ints
from bolt_core.digest import content_order
from bolt_encoders.duplicates import much_repeated, near_duplicate_groups
from bolt_encoders.vectors import rank_within

_MOST_SAMPLED = 20_000
_MOST_SAMPLED_OF_A_TEMPLATE = 8


@dataclass(frozen=True, eq=False)
class Traffic:
    """Distinct prepared `texts`, how often each occurs, and which share a template.

    `originals` has, for each, a row that it was prepared from.
    """

    texts: list[str]
    originals: list[str]
    counts: Ints
    templates: Ints
    sample: Ints

    @classmethod
    def of(
        cls, rows: Sequence[str], prepared: Mapping[str, str], labelled: Set[str], seed: int
    ) -> Self:
        """Texts that are `labelled` have nothing to teach, and stay out of the sample."""
        counts = Counter(prepared[row] for row in rows)
        original = {prepared[row]: row for row in sorted(set(rows))}
        distinct = list(counts)
        rng = np.random.default_rng(seed)
        texts = [distinct[row] for row in rng.permutation(content_order(distinct)).astype(int)]
        repeats = np.array([counts[text] for text in texts], dtype=np.int64)
        templates = near_duplicate_groups(texts)
        free = np.flatnonzero([text not in labelled for text in texts])
        # A much repeated message must neither fill the sample nor be left out by chance.
        candidates = free[rank_within(templates[free]) < _MOST_SAMPLED_OF_A_TEMPLATE]
        weights = np.bincount(templates, repeats)[templates[candidates]]
        lots = rng.exponential(size=len(candidates)) / np.maximum(
            weights / _MOST_SAMPLED_OF_A_TEMPLATE, 1
        )
        sample = np.sort(candidates[np.argsort(lots)[:_MOST_SAMPLED]])
        return cls(texts, [original[text] for text in texts], repeats, templates, sample)

    def texts_of(self, rows: Ints) -> list[str]:
        return [self.texts[row] for row in rows]

    def examples(self, rows: Ints, characters: int) -> list[str]:
        """Texts to show: the user's own row if it fits whole, or else the start of its message."""
        pairs = ((self.originals[row], self.texts[row]) for row in rows)
        return [own if len(own) <= characters else text[:characters] for own, text in pairs]

    def unlabelled(self) -> tuple[str, ...]:
        """The sample, with copies of each text whose template is far commoner than is usual."""
        sizes = np.bincount(self.templates, self.counts)
        sampled = self.templates[self.sample]
        is_repeated = much_repeated(sizes[sampled], among=sizes)
        copies = (
            np.minimum(sizes, _MOST_SAMPLED_OF_A_TEMPLATE)[sampled] / np.bincount(sampled)[sampled]
        )
        repeats = np.where(is_repeated, np.ceil(copies), 1).astype(np.int64)
        return tuple(self.texts_of(np.repeat(self.sample, repeats)))
