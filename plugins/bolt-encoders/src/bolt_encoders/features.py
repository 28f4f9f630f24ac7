"""The one step in which our own methods read texts. What follows is a function of features."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from bolt_core.arrays import Floats, Ints
from bolt_core.encoder import AnyEncoder, S
from bolt_core.method import AnyMethod, FeatureMethod, Method
from bolt_core.predictions import P
from bolt_encoders.duplicates import near_duplicate_groups
from bolt_encoders.neighbours import row_blocks
from bolt_encoders.ngrams import ngram_counts
from bolt_encoders.options import ENGLISH_ONLY, ReadingSettings
from bolt_encoders.preparing.openings import openings
from bolt_encoders.preparing.preparation import Preparation
from bolt_encoders.preparing.windows import Windows
from bolt_encoders.vectors import unit

# An opening that weighs as much as its whole text has its n-grams counted this many more times.
_REPEATS_OF_AN_OPENING = 8


@dataclass(frozen=True, eq=False)
class Features:
    """What a `TextFeatureMethod` computes from texts, with one row for each text.

    Attributes:
        texts: The texts, without their markup and boilerplate.
        vectors: The encoder's vectors.
        ngrams: The counts of character n-grams, as a sparse array.
        layers: Summaries of the encoder's inner layers, in half precision. It may have no columns.

    Example:
        >>> from bolt_core import create_encoder
        >>> from bolt_encoders.features import featurise
        >>> from bolt_encoders.preparing.preparation import Preparation
        >>> encoder = create_encoder("tfidf")
        >>> encoder.fit(["Where is my parcel?", "I want my money back"])
        >>> featurise(["My parcel is late"], encoder, Preparation()).vectors.shape
        (1, 384)
    """

    texts: tuple[str, ...]
    vectors: Floats
    ngrams: csr_array
    layers: Floats

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.texts + other.texts,
            np.vstack([self.vectors, other.vectors]),
            vstack([self.ngrams, other.ngrams], format="csr"),
            np.vstack([self.layers, other.layers]),
        )

    def take(self, rows: Ints | slice) -> Self:
        texts = self.texts[rows] if isinstance(rows, slice) else [self.texts[row] for row in rows]
        return type(self)(tuple(texts), self.vectors[rows], self.ngrams[rows], self.layers[rows])

    def blocks(self, columns: int) -> Iterator[tuple[slice, Self]]:
        """Yield a few rows at a time, so that a matrix with this many `columns` stays small."""
        for rows in row_blocks(len(self), columns):
            yield rows, self if rows == slice(0, len(self)) else self.take(rows)

    def templates(self, within: Ints | None = None) -> Ints:
        """Return for each row an id that its near-duplicates share, `within` any given groups."""
        return near_duplicate_groups(self.texts, within=within, ngrams=self.ngrams)


def featurise(texts: Sequence[str], encoder: AnyEncoder, preparation: Preparation) -> Features:
    """The features of texts, by an encoder that has been fitted."""
    texts = preparation(texts)
    windows = Windows.of(texts, encoder, preparation.windows)
    vectors, layers = encoder.encode_layers(windows.texts)
    ngrams = ngram_counts(texts, preparation.ngram_characters)
    # The inner layers tell how a text opens, so they are the first window's.
    first = layers[windows.starts].astype(np.float16, copy=False)
    whole = Features(tuple(texts), windows.mean(vectors), ngrams, first)
    return _with_openings(whole, encoder, preparation.opening) if preparation.opening else whole


def _with_openings(whole: Features, encoder: AnyEncoder, weight: float) -> Features:
    """The features in which each long text's opening has this `weight`, and gives the layers."""
    starts = openings(whole.texts)
    if not (long := [row for row, start in enumerate(starts) if start]):
        return whole
    vectors, layers = whole.vectors.copy(), whole.layers.copy()
    of_openings, layers[long] = encoder.encode_layers([starts[row] for row in long])
    vectors[long] = (1 - weight) * unit(vectors[long]) + weight * unit(of_openings)
    repeats = np.uint16(round(_REPEATS_OF_AN_OPENING * weight / (1 - weight)))
    return Features(whole.texts, vectors, whole.ngrams + repeats * ngram_counts(starts), layers)


def learn_to_read(
    texts: Sequence[str], labels: Ints, encoder: AnyEncoder, settings: ReadingSettings
) -> Preparation:
    """Learn how to prepare such texts, and fit the encoder on the prepared ones."""
    if encoder.name in ENGLISH_ONLY and encoder.language != "en":
        _warn_of_english(encoder.name)
    preparation = Preparation.learn(texts, labels, settings.windows)
    if encoder.learns:
        encoder.fit(preparation(texts))
    return preparation


@cache
def _warn_of_english(name: str) -> None:
    logging.getLogger("bolt").warning(
        f"{name} reads only English, and these texts are not all English. "
        "`-e multilingual` reads them better."
    )


class PreparingMethod(Method[S, P]):
    """A method that prepares texts before it reads them."""

    #: A model that was saved without one reads its texts as they come.
    preparation_: Preparation = Preparation()


class TextFeatureMethod(FeatureMethod[S, P, Features], PreparingMethod[S, P]):
    """A `FeatureMethod` that prepares its texts and works on their `Features`.

    A subclass defines `fit_features`, `predict_features` and `embed_features`. To learn more from
    the texts themselves, extend `learn_features`, and keep the result in an annotated attribute.

    Example:
        >>> import numpy as np
        >>> from bolt_core import CalibratedMethod, Calibration, MethodSpec, OpenSetPrediction, run
        >>> from bolt_encoders.features import TextFeatureMethod
        >>> from bolt_encoders.options import ReadingSettings
        >>> from bolt_encoders.vectors import class_means, unit
        >>> class Centres(TextFeatureMethod[ReadingSettings, OpenSetPrediction], CalibratedMethod):
        ...     trains = False
        ...     centres_: np.ndarray
        ...     def fit_features(self, data, features):
        ...         train, dev = np.split(self.embed_features(features), [len(data.train)])
        ...         self.centres_ = unit(class_means(train, data.train.labels, data.n_known))
        ...         self.calibration_ = Calibration(-(dev @ self.centres_.T).max(axis=1), 0.1)
        ...     def embed_features(self, features):
        ...         return unit(features.vectors)
        ...     def predict_features(self, features):
        ...         cosines = self.embed_features(features) @ self.centres_.T
        ...         return self.decide(-cosines.max(axis=1), cosines)
        >>> spec = MethodSpec(name="centres", summary="", task="ostc", target=Centres)
        >>> run("demo", spec, encoder="tfidf").metrics["auroc"] > 50
        True
    """

    feature_type = Features

    def learn_features(self, texts: Sequence[str], labels: Ints) -> None:
        reading = self.settings if isinstance(self.settings, ReadingSettings) else ReadingSettings()
        self.preparation_ = learn_to_read(texts, labels, self.encoder, reading)

    def features(self, texts: Sequence[str]) -> Features:
        return featurise(texts, self.encoder, self.preparation_)


def preparation_of(method: AnyMethod) -> Preparation:
    """How a fitted method prepares texts. Other methods take them as they come."""
    return method.preparation_ if isinstance(method, PreparingMethod) else Preparation()
