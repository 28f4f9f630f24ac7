"""Texts that say nothing: empty, a bare number, or keys struck at random."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bolt_core.arrays import Flags
from bolt_core.training_set import Labelled

_LETTER = re.compile(r"[^\W\d_]")


@dataclass(frozen=True)
class NonsenseFilter:
    """It stands down if a known class is made of such texts, as "order number" might be."""

    is_active: bool = True

    @classmethod
    def fit(cls, rows: Labelled) -> Self:
        flagged = np.bincount(rows.labels, cls()(rows.texts))
        return cls(not (flagged > np.bincount(rows.labels) / 2).any())

    def __call__(self, texts: Sequence[str]) -> Flags:
        if not self.is_active:
            return np.array([not text.strip() for text in texts], dtype=bool)
        return np.array([not _LETTER.search(text) for text in texts], dtype=bool)
