"""An encoder that needs no download."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import eye_array

from bolt_core.arrays import Floats
from bolt_core.digest import content_order
from bolt_core.encoder import Encoder
from bolt_core.errors import BoltError
from bolt_encoders.duplicates import near_duplicate_groups
from bolt_encoders.ngrams import BITS, CHARACTERS_READ, NgramWeights, ngram_counts, sketch
from bolt_encoders.options import TfidfSettings
from bolt_encoders.vectors import rank_within, unit

_MOST_NGRAMS = 20_000
_MOST_FITTED_TEXTS = 20_000
_TEXTS_A_BLOCK = 2_048


class TfidfEncoder(Encoder[TfidfSettings]):
    """A third of the width holds the leading singular directions of the training texts.

    The rest is a sketch of what those leave out. So cosines stay those of TF-IDF for new texts
    as for fitted ones, which calibration on fitted rows relies on.
    """

    weights_: NgramWeights
    directions_: Floats
    sketched_: Floats

    def fit(self, texts: Sequence[str]) -> None:
        from sklearn.utils.extmath import randomized_svd

        distinct = list(set(texts))
        sample = [distinct[row] for row in content_order(distinct)[:_MOST_FITTED_TEXTS]]
        counts = ngram_counts(sample)
        # One text of each template, or a repeated message would make its own words look common.
        counts = counts[rank_within(near_duplicate_groups(sample, ngrams=counts)) == 0]
        self.weights_ = NgramWeights.fit(counts, _MOST_NGRAMS)
        if not len(self.weights_.seen):
            raise BoltError("The texts hold no words to learn from.")
        seen = self.weights_.of_seen(counts)
        rank = min(self.settings.dimensions // 3, *seen.shape)
        self.directions_ = randomized_svd(seen, rank, n_iter=2, random_state=0)[2].T.copy()
        ngrams = eye_array(2**BITS, dtype=np.float32, format="csr")[self.weights_.seen]
        self.sketched_ = self.directions_.T @ sketch(ngrams, self.settings.dimensions - rank)

    def windows(self, text: str, most: int) -> list[str]:
        starts = range(0, len(text) or 1, CHARACTERS_READ)[: most + 1]
        return [text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]

    def encode(self, texts: Sequence[str]) -> Floats:
        if not hasattr(self, "directions_"):
            raise BoltError("The tfidf encoder has to be fitted before it can encode.")
        vectors = np.empty((len(texts), self.settings.dimensions), dtype=np.float32)
        for start in range(0, len(texts), _TEXTS_A_BLOCK):
            block = slice(start, start + _TEXTS_A_BLOCK)
            counts = ngram_counts(texts[block])
            leading = self.weights_.of_seen(counts) @ self.directions_
            rest = sketch(self.weights_(counts), self.sketched_.shape[1]) - leading @ self.sketched_
            vectors[block] = unit(np.hstack([leading, rest]))
        return vectors
