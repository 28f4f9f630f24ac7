"""A student: a regression from a text's words to whatever a slower model gave for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack

from bolt_core.arrays import Flags, Floats
from bolt_encoders.fold_ridge import FoldRidge
from bolt_encoders.kernel_ridge import KernelRidge, NystromBasis
from bolt_encoders.ngrams import BITS, NgramWeights, ngram_counts
from bolt_encoders.preparing.shingles import Shingles
from bolt_encoders.sparse_ridge import sparse_ridge
from bolt_encoders.vectors import unit

_MOST_NGRAMS, _MOST_WORDS = 45_000, 20_000
# A long text has words enough, and its n-grams would take most of the time.
_CHARACTERS_OF_NGRAMS, _CHARACTERS_OF_WORDS = 500, 4_000
_WIDTH, _LANDMARKS, _SHARPNESS = 96, 2_048, 2.0
_TEXT_RIDGE, _HEAD_RIDGES = 0.3, (0.15, 0.5)
_TEXTS_A_BLOCK = 1_024


class Estimates(NamedTuple):
    """For each text, its outputs, and the share of its TF-IDF that is in terms never seen."""

    outputs: Floats
    unseen: Floats


@dataclass(frozen=True, eq=False)
class Terms:
    """The character n-grams or the words that were seen in training, by their hashes."""

    idf: NgramWeights

    def __call__(self, counts: csr_array) -> csr_array:
        """Unit TF-IDF rows, with a column for each seen term and a last one for all others."""
        shape = (counts.shape[0], len(self.idf.seen) + 1)
        return csr_array((*self.idf.entries(counts), counts.indptr), shape=shape)


@dataclass(frozen=True, eq=False)
class TextRegression:
    """A linear regression on the TF-IDF of character n-grams and of words. It keeps no text.

    Make one with `fit`, and call it with texts to get their `outputs`.

    Attributes:
        terms: The hashes of the n-grams and of the words that were seen in training.
        weights, mean: The regression's coefficients and intercept.

    Example:
        >>> import numpy as np
        >>> from bolt_encoders.student import TextRegression
        >>> regression, _ = TextRegression.fit(["my parcel", "my refund"], np.eye(2))
        >>> int(regression(["Where is the refund?"]).outputs.argmax())
        1
    """

    terms: list[Terms]
    # Half precision, to keep a saved model small.
    weights: NDArray[np.float16]
    mean: Floats

    @classmethod
    def fit(cls, texts: Sequence[str], targets: Floats, seed: int = 0) -> tuple[Self, Estimates]:
        """Learn a row of `targets` for each of the distinct `texts`, with a `seed`.

        Return the regression, and what each text would get if it had been left out.
        """
        counts = _counts(texts)
        terms = [
            Terms(NgramWeights.fit(each, most))
            for each, most in zip(counts, (_MOST_NGRAMS, _MOST_WORDS), strict=True)
        ]
        rows, is_seen = _rows(terms, counts), _is_seen(terms)
        is_shared = is_seen & (np.bincount(rows.indices, minlength=len(is_seen)) > 1)
        unseen = _share_outside(rows, is_shared)
        rows.data *= is_seen[rows.indices]
        rows.eliminate_zeros()
        mean = targets.mean(axis=0, dtype=np.float32)
        weights, left_out = sparse_ridge(rows, targets.astype(np.float32) - mean, _TEXT_RIDGE, seed)
        return cls(terms, weights.astype(np.float16), mean), Estimates(left_out + mean, unseen)

    def __call__(self, texts: Sequence[str]) -> Estimates:
        rows = _rows(self.terms, _counts(texts))
        outputs = rows @ self._single_precision + self.mean
        return Estimates(outputs, _share_outside(rows, _is_seen(self.terms)))

    @cached_property
    def _single_precision(self) -> Floats:
        return self.weights.astype(np.float32)


@dataclass(frozen=True, eq=False)
class Student:
    """A quick model that learns, from the words of texts, whatever a slower model gave for them.

    A second regression learns from what the first gives for texts that it has left out, so it
    allows for the first's errors. Outputs fall to 0 for a text that is like none of the training
    texts. Make one with `fit`, and call it with texts to get their `outputs`.

    Attributes:
        reader: The `TextRegression` from the words to the slower model's vectors.
        head: The kernel regression from those vectors to the targets.

    Example:
        >>> import numpy as np
        >>> from bolt_core import load_dataset
        >>> from bolt_encoders.student import Student
        >>> texts = load_dataset("demo").train.texts
        >>> lengths = np.array([[len(text), len(text.split())] for text in texts], dtype=np.float32)
        >>> student, _ = Student.fit(texts, lengths)
        >>> student(["Where is my parcel?"]).outputs.shape
        (1, 2)
    """

    reader: TextRegression
    head: KernelRidge

    @classmethod
    def fit(
        cls, texts: Sequence[str], targets: Floats, guides: Sequence[Floats] = (), seed: int = 0
    ) -> tuple[Self, Estimates]:
        """Learn a row of `targets` for each of the distinct `texts`, with a `seed`.

        `guides` are the slower model's views of the texts, such as its vectors and its class
        scores. The first regression learns their principal components, or those of `targets`.
        Return the student, and what each text would get if it had been left out.
        """
        reader, read = TextRegression.fit(texts, _components(guides or [targets]), seed)
        vectors = unit(read.outputs)
        landmarks = np.random.default_rng(seed).permutation(len(texts))[:_LANDMARKS]
        basis = NystromBasis.of(vectors, landmarks, _SHARPNESS)
        ridges = [FoldRidge.of(basis.coordinates, ridge) for ridge in _HEAD_RIDGES]
        tried = ((ridge, ridge.leave_one_out(targets)) for ridge in ridges)
        ridge, left_out = min(tried, key=lambda each: _relative_error(each[1], targets))
        weights = basis.landmark_weights(ridge.coefficients(targets))
        head = KernelRidge(vectors[landmarks], _SHARPNESS, weights)
        return cls(reader, head), Estimates(left_out, read.unseen)

    def __call__(self, texts: Sequence[str]) -> Estimates:
        outputs = np.empty((len(texts), self.head.weights.shape[1]), dtype=np.float32)
        unseen = np.empty(len(texts), dtype=np.float32)
        for start in range(0, len(texts), _TEXTS_A_BLOCK):
            block = slice(start, start + _TEXTS_A_BLOCK)
            vectors, unseen[block] = self.reader(texts[block])
            outputs[block] = self.head(unit(vectors))
        return Estimates(outputs, unseen)


def normalised(view: Floats) -> Floats:
    """Rows less their mean, scaled so that all of their squares add up to 1."""
    centred = view - view.mean(axis=0)
    scaled: Floats = centred / max(np.linalg.norm(centred), 1e-12)
    return scaled


def _counts(texts: Sequence[str]) -> list[csr_array]:
    return [ngram_counts(texts, _CHARACTERS_OF_NGRAMS), _word_counts(texts)]


def _word_counts(texts: Sequence[str]) -> csr_array:
    blocks = []
    for start in range(0, max(len(texts), 1), _TEXTS_A_BLOCK):
        block = [text[:_CHARACTERS_OF_WORDS] for text in texts[start : start + _TEXTS_A_BLOCK]]
        words = Shingles.of(block)
        columns, starts = (words.codes % 2**BITS).astype(np.int32), words.firsts.astype(np.int32)
        ones = np.ones(len(columns), dtype=np.uint16)
        blocks.append(csr_array((ones, columns, starts), shape=(len(block), 2**BITS)))
        blocks[-1].sum_duplicates()
    return vstack(blocks, format="csr")


def _rows(terms: list[Terms], counts: list[csr_array]) -> csr_array:
    """Rows of length 1, in which each kind of term has an equal part."""
    rows = hstack([kind(each) for kind, each in zip(terms, counts, strict=True)], format="csr")
    rows.data /= len(terms) ** 0.5
    return rows


def _is_seen(terms: list[Terms]) -> Flags:
    return np.concatenate([np.r_[np.ones(len(kind.idf.seen), bool), False] for kind in terms])


def _share_outside(rows: csr_array, columns: Flags) -> Floats:
    squares = csr_array((rows.data**2, rows.indices, rows.indptr), shape=rows.shape)
    shares: Floats = (1 - squares @ columns.astype(np.float32)).clip(0, 1)
    return shares


def _relative_error(outputs: Floats, targets: Floats) -> float:
    """The squared error in each column, against that of giving 0, so that all count alike."""
    return float(np.mean(((outputs - targets) ** 2).sum(axis=0) / ((targets**2).sum(axis=0) + 1)))


def _components(views: Sequence[Floats]) -> Floats:
    """The leading principal components of several views of the same rows, which weigh alike."""
    joined = np.hstack([normalised(view) for view in views])
    axes = np.linalg.eigh(joined.T @ joined)[1][:, -_WIDTH:]
    components: Floats = joined @ (axes * len(joined) ** 0.5)
    return components
