"""Words, and the vocabulary of a word-level network."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from bolt_core.arrays import Ints
from bolt_core.digest import text_digest

UNKNOWN_WORD = 0

# Kana and Chinese characters are written without spaces, so each counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_WORD = re.compile(rf"[^\W{_UNSPACED}]+|\S")


def words_of(text: str, most: int | None = None) -> list[str]:
    """Lower-cased words and punctuation marks."""
    return [match[0] for match in islice(_WORD.finditer(text.lower()), most)]


def frequent_words(texts: Iterable[str], least_count: int, most: int | None) -> list[str]:
    counts = Counter(word for text in texts for word in words_of(text))
    ranked = sorted(counts, key=lambda word: (-counts[word], word))
    return [word for word in ranked[:most] if counts[word] >= least_count]


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Numbers words from 1. It keeps their hashes, so that a saved model holds no text."""

    hashes: Ints

    @classmethod
    def of(cls, words: Sequence[str]) -> "Vocabulary":
        return cls(np.array([_hash(word) for word in words], dtype=np.int64))

    def __len__(self) -> int:
        return len(self.hashes) + 1

    def numbers(self, words: Iterable[str]) -> list[int]:
        known = {code: number for number, code in enumerate(self.hashes.tolist(), start=1)}
        return [known.get(_hash(word), UNKNOWN_WORD) for word in words]

    def ids(self, texts: Sequence[str], max_length: int) -> list[list[int]]:
        """A text without words reads as one unknown word."""
        rows = [words_of(text, max_length) for text in texts]
        distinct = set().union(*rows)
        ids = dict(zip(distinct, self.numbers(distinct), strict=True))
        return [[ids[word] for word in row] or [UNKNOWN_WORD] for row in rows]


def _hash(word: str) -> int:
    return int.from_bytes(text_digest(word)[:8], signed=True)
