"""Hashed character n-grams, in any script, computed for many texts at once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from bolt_core.arrays import Floats, Ints

BITS = 20
# Counted in UTF-8 bytes, so that they span 3 to 6 Latin letters or 1 to 2 Chinese characters.
_LENGTHS = (3, 4, 6)
CHARACTERS_READ = 2_000
_TEXTS_A_BLOCK = 1_024
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_SEPARATORS = re.compile(r"[\s\x00-\x22\x25-\x2a\x2c-\x2f\x3a-\x3f\u3001\u3002\uff0c\uff1f\uff01]+")


def ngram_counts(texts: Sequence[str], characters: int = CHARACTERS_READ) -> csr_array:
    """A (texts, 2 ** BITS) matrix of counts in the first `characters` of each text.

    Case and common punctuation are ignored.
    """
    texts = [text[:characters] for text in texts]
    if len(texts) <= _TEXTS_A_BLOCK:
        return _count(texts)
    starts = range(0, len(texts), _TEXTS_A_BLOCK)
    return vstack([_count(texts[start : start + _TEXTS_A_BLOCK]) for start in starts], format="csr")


def _count(texts: Sequence[str]) -> csr_array:
    cleaned = [_SEPARATORS.sub(" ", f" {text} ").casefold() for text in texts]
    joined = "\0".join(cleaned).encode(errors="replace") + b"\0" * max(_LENGTHS)
    data = np.frombuffer(joined, dtype=np.uint8)
    rows = np.cumsum(data == 0)
    starts_character = (data & 0xC0) != 0x80
    count = len(data) - max(_LENGTHS)

    keys = []
    hashes = np.zeros(count, dtype=np.uint64)
    is_whole = starts_character[:count].copy()
    for length in range(1, max(_LENGTHS) + 1):
        last = data[length - 1 : length - 1 + count]
        hashes = (hashes + last) * _MULTIPLIER
        is_whole &= last != 0
        if length in _LENGTHS:
            columns = (hashes[is_whole] >> np.uint64(64 - BITS)).astype(np.int64)
            keys.append(rows[:count][is_whole] << BITS | columns)
    cells, counts = np.unique(np.concatenate(keys), return_counts=True)
    row_starts = np.searchsorted(cells >> BITS, np.arange(len(texts) + 1)).astype(np.int32)
    return csr_array(
        (counts.astype(np.uint16), (cells & (2**BITS - 1)).astype(np.int32), row_starts),
        shape=(len(texts), 2**BITS),
    )


@dataclass(frozen=True, eq=False)
class NgramWeights:
    """TF-IDF over the n-grams seen in training. It keeps their hashes, and no text."""

    seen: Ints
    idf: Floats
    unseen_idf: float

    @classmethod
    def fit(cls, counts: csr_array, most: int | None = None) -> Self:
        """Learn the weights from counts. With `most`, only that many n-grams count as seen."""
        documents = np.zeros(2**BITS, dtype=np.int64)
        np.add.at(documents, counts.indices, 1)
        seen = np.flatnonzero(documents)
        seen = np.sort(seen[np.argsort(-documents[seen], kind="stable")[:most]]).astype(np.int32)
        unseen_idf = float(np.log(1 + counts.shape[0]) + 1)
        # An n-gram of one text weighs as an unseen one, so fitted texts look like new ones.
        return cls(seen, (unseen_idf - np.log(documents[seen])).astype(np.float32), unseen_idf)

    def __call__(self, counts: csr_array) -> csr_array:
        """Unit TF-IDF rows over every n-gram, seen or not."""
        values, _ = self.entries(counts)
        return csr_array((values, counts.indices, counts.indptr), shape=counts.shape)

    def of_seen(self, counts: csr_array) -> csr_array:
        """A column for each seen n-gram. The unseen ones still count in a row's unit length."""
        values, places = self.entries(counts)
        kept, starts = np.flatnonzero(places < len(self.seen)), counts.indptr
        entries = values[kept], places[kept], kept.searchsorted(starts).astype(starts.dtype)
        return csr_array(entries, shape=(counts.shape[0], len(self.seen)))

    def entries(self, counts: csr_array) -> tuple[Floats, Ints]:
        """For each stored count, its value in a unit TF-IDF row, and its n-gram's place in `seen`.

        Every unseen n-gram has the place after the last.
        """
        places, sizes = self._places[counts.indices], np.diff(counts.indptr)
        values = (1 + np.log(counts.data, dtype=np.float32)) * self._idf_by_place[places]
        lengths = np.sqrt(np.add.reduceat(values**2, counts.indptr[:-1][sizes > 0]))
        values /= np.repeat(lengths, sizes[sizes > 0])
        return values, places

    @cached_property
    def _places(self) -> Ints:
        places = np.full(2**BITS, len(self.seen), dtype=np.int32)
        places[self.seen] = np.arange(len(self.seen))
        return places

    @cached_property
    def _idf_by_place(self) -> Floats:
        return np.append(self.idf, np.float32(self.unseen_idf))


def sketch(weighted: csr_array, width: int) -> Floats:
    """Fold n-gram columns into `width` dense ones with random signs, which keeps dot products."""
    signs = 1 - 2 * (weighted.indices >> (BITS - 1)).astype(np.float32)
    folded = (weighted.data * signs, weighted.indices % width, weighted.indptr)
    dense: Floats = csr_array(folded, shape=(weighted.shape[0], width)).toarray()
    return dense
