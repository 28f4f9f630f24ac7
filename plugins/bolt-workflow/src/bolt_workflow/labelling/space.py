"""The texts of an inbox as unit rows, with their neighbours."""

from collections.abc import Sequence

import numpy as np

from bolt_core.arrays import Floats
from bolt_core.encoder import AnyEncoder
from bolt_encoders.blend import Blend
from bolt_encoders.features import featurise, learn_to_read
from bolt_encoders.kernel import Kernel
from bolt_encoders.neighbours import row_blocks, top_k
from bolt_encoders.ngrams import NgramWeights
from bolt_encoders.options import ReadingSettings
from bolt_encoders.vectors import rank_within, unit

_NGRAM_WEIGHT, _SHARPNESS = 0.35, 1.5
# Neighbours come from a sample, so that they span the same share of an inbox of any size.
_NEIGHBOURS, _SAMPLED = 30, 3_500


class TextSpace:
    """Distinct `texts`, which come in random order, and their rows in `inbox`.

    `neighbours` has the positions of each text's neighbours, and `likeness` their kernel values.
    """

    def __init__(self, texts: Sequence[str], encoder: AnyEncoder) -> None:
        self.texts, self._encoder = texts, encoder
        self._preparation = learn_to_read(texts, np.zeros(0, np.int64), encoder, ReadingSettings())
        features = featurise(texts, encoder, self._preparation)
        centre = unit(features.vectors).mean(axis=0)
        self._blend = Blend(centre, NgramWeights.fit(features.ngrams), _NGRAM_WEIGHT)
        self.inbox = self._blend(features)
        self._row_of = dict(zip(texts, self.inbox, strict=True))

        # A template that is sent a thousand times is as easy to learn as one text.
        templates = features.templates()
        sampled = np.flatnonzero(rank_within(templates) == 0)[:_SAMPLED]
        sample, found = self.inbox[sampled], []
        for block in row_blocks(len(texts), len(sample)):
            values = kernel(self.inbox[block], sample)
            values[templates[block, None] == templates[sampled]] = 0
            found.append(top_k(values, min(_NEIGHBOURS, len(sample))))
        positions, self.likeness = map(np.vstack, zip(*found, strict=True))
        self.neighbours = sampled[positions]

    def rows(self, texts: Sequence[str]) -> Floats:
        """The row of each text, which need not be in the inbox."""
        if new := [text for text in texts if text not in self._row_of]:
            rows = self._blend(featurise(new, self._encoder, self._preparation))
            self._row_of |= zip(new, rows, strict=True)
        return np.array([self._row_of[text] for text in texts])


def kernel(rows: Floats, anchors: Floats) -> Floats:
    """How alike each of `rows` is to each of `anchors`, from about 0 to 1."""
    return Kernel(anchors, _SHARPNESS)(rows)
