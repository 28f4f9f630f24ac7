"""The compact space in which texts are clustered."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bolt_core.arrays import Floats
from bolt_encoders.blend import Blend
from bolt_encoders.neighbours import row_blocks
from bolt_encoders.vectors import unit
from bolt_encoders.whitening import principal_axes

_WIDTH = 256
_MOST_ROWS_FOR_AXES = 8_000


@dataclass(frozen=True, eq=False)
class Space:
    """Meaning and wording, blended and reduced to their principal axes. Rows are not unit."""

    blend: Blend
    origin: Floats
    axes: Floats

    @classmethod
    def fit(cls, texts: Sequence[str], vectors: Floats, wording_share: float) -> Self:
        blend = Blend.fit(texts, unit(vectors).mean(axis=0), wording_share)
        step = -(-len(texts) // _MOST_ROWS_FOR_AXES)
        sample = blend(texts[::step], vectors[::step])
        mean = sample.mean(axis=0)
        axes = principal_axes(sample - mean, _WIDTH)
        return cls(blend, mean @ axes, axes)

    def __call__(self, texts: Sequence[str], vectors: Floats) -> Floats:
        rows = np.empty((len(texts), len(self.origin)), dtype=np.float32)
        for block in row_blocks(len(texts), len(self.axes)):
            rows[block] = self.blend(texts[block], vectors[block]) @ self.axes - self.origin
        return rows
