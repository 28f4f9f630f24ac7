"""An encoder that needs no download."""

from collections.abc import Sequence

import numpy as np

from bolt_core.arrays import Floats
from bolt_core.digest import content_order
from bolt_core.encoder import Encoder
from bolt_core.errors import BoltError
from bolt_encoders.ngrams import NgramWeights, sketch
from bolt_encoders.options import TfidfSettings
from bolt_encoders.vectors import unit

_MOST_NGRAMS = 20_000
_MOST_FITTED_TEXTS = 20_000
_TEXTS_A_BLOCK = 8_192


class TfidfEncoder(Encoder[TfidfSettings]):
    """Half of the width holds the leading singular directions of the training texts.

    The other half is a sketch of what those leave out, so that new wording is not lost.
    """

    weights_: NgramWeights
    directions_: Floats

    def fit(self, texts: Sequence[str]) -> None:
        from sklearn.utils.extmath import randomized_svd

        distinct = list(set(texts))
        sample = [distinct[row] for row in content_order(distinct)[:_MOST_FITTED_TEXTS]]
        self.weights_ = NgramWeights.fit(sample, _MOST_NGRAMS)
        if not len(self.weights_.seen):
            raise BoltError("The texts hold no words to learn from.")
        seen = self.weights_(sample)[:, self.weights_.seen]
        rank = min(self.settings.dimensions // 2, *seen.shape)
        self.directions_ = randomized_svd(seen, rank, n_iter=2, random_state=0)[2].T.copy()

    def encode(self, texts: Sequence[str]) -> Floats:
        if not hasattr(self, "directions_"):
            raise BoltError("The tfidf encoder has to be fitted before it can encode.")
        rank = self.directions_.shape[1]
        vectors = np.empty((len(texts), self.settings.dimensions), dtype=np.float32)
        for start in range(0, len(texts), _TEXTS_A_BLOCK):
            block = slice(start, start + _TEXTS_A_BLOCK)
            weighted = self.weights_(texts[block])
            leading = weighted[:, self.weights_.seen] @ self.directions_
            left_out = np.sqrt(np.maximum(1 - (leading**2).sum(axis=1, keepdims=True), 0))
            rest = 0.5 * left_out * unit(sketch(weighted, self.settings.dimensions - rank))
            vectors[block] = unit(np.hstack([leading, rest]))
        return vectors
