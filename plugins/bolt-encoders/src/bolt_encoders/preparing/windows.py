"""Reads texts that are longer than an encoder's limit, a window at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_core.encoder import AnyEncoder


@dataclass(frozen=True, eq=False)
class Windows:
    """The `texts` to encode. Those of one row are adjacent, from its entry in `starts`."""

    texts: list[str]
    starts: Ints

    @classmethod
    def of(cls, texts: Sequence[str], encoder: AnyEncoder, most: int) -> Self:
        # One window is the text itself, which the encoder cuts.
        split = [encoder.windows(text, most)[:most] if most > 1 else [text] for text in texts]
        starts = np.cumsum([0, *map(len, split)])[:-1]
        return cls([window for windows in split for window in windows], starts)

    def mean(self, vectors: Floats) -> Floats:
        """Each row's mean of its windows' vectors, weighted by their lengths."""
        if len(vectors) == len(self.starts):
            return vectors
        weights = np.array([max(len(text), 1) for text in self.texts], dtype=np.float32)[:, None]
        totals = np.add.reduceat(weights, self.starts)
        weights /= np.repeat(totals, np.diff(self.starts, append=len(vectors)), axis=0)
        means: Floats = np.add.reduceat(vectors * weights, self.starts)
        return means
