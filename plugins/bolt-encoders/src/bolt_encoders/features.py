"""The one step in which our own methods read texts. What follows is a function of features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from bolt_core.arrays import Floats, Ints
from bolt_core.encoder import AnyEncoder, S
from bolt_core.method import FeatureMethod
from bolt_core.predictions import P
from bolt_encoders.duplicates import near_duplicate_groups
from bolt_encoders.neighbours import row_blocks
from bolt_encoders.ngrams import ngram_counts


@dataclass(frozen=True, eq=False)
class Features:
    """Texts, the encoder's vectors of them, and their character n-gram counts, one row a text."""

    texts: tuple[str, ...]
    vectors: Floats
    ngrams: csr_array

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.texts + other.texts,
            np.vstack([self.vectors, other.vectors]),
            vstack([self.ngrams, other.ngrams], format="csr"),
        )

    def take(self, rows: Ints | slice) -> Self:
        texts = self.texts[rows] if isinstance(rows, slice) else [self.texts[row] for row in rows]
        return type(self)(tuple(texts), self.vectors[rows], self.ngrams[rows])

    def blocks(self, columns: int) -> Iterator[tuple[slice, Self]]:
        """A few rows at a time, such that a (rows, columns) matrix stays small."""
        return ((rows, self.take(rows)) for rows in row_blocks(len(self), columns))

    def templates(self, within: Ints | None = None) -> Ints:
        """For each row, an id that its near-duplicates share."""
        return near_duplicate_groups(self.texts, within=within, ngrams=self.ngrams)


def featurise(texts: Sequence[str], encoder: AnyEncoder) -> Features:
    """The features of texts, by an encoder that has been fitted."""
    return Features(tuple(texts), encoder.encode(texts), ngram_counts(texts))


class TextFeatureMethod(FeatureMethod[S, P, Features]):
    """A method that works on `Features`.

    Whatever else features come to need is learned in `learn_features`, as an annotated attribute
    that is saved with the model, and passed to `featurise`.
    """

    feature_type = Features

    def learn_features(self, texts: Sequence[str]) -> None:
        self.encoder.fit(texts)

    def features(self, texts: Sequence[str]) -> Features:
        return featurise(texts, self.encoder)
