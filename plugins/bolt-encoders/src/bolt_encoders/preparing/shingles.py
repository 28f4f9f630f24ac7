"""Shingles: hashes of a few words in a row, by which a recurring passage is recognised."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Self
from zlib import crc32

import numpy as np

from bolt_core.arrays import Flags, Ints

# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese, where each character counts as a word.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"([{_UNSPACED}]|[^\W{_UNSPACED}]+)")
_DIGIT = re.compile(r"\d")
# Sizes are UTF-8 bytes of words, which measure content about alike in every script.
_SHINGLE_SIZE = 14
_MULTIPLIER = 0x9E3779B97F4A7C15


@dataclass(frozen=True, eq=False)
class Shingles:
    """The words of some texts, end to end, and the shingle that starts at each.

    `pieces` has each text's separators and words in turn. Word i is of text `rows[i]`, and its
    shingle stops before word `ends[i]`, which is early (not `is_whole`) at the end of a text.
    `offsets[i]` is the size of all words before it, and `codes[i]` the hash of the word alone.
    Case and punctuation are ignored, and all words with a digit are one word.
    """

    pieces: list[list[str]]
    firsts: Ints
    rows: Ints
    offsets: Ints
    ends: Ints
    hashes: Ints
    is_whole: Flags
    codes: Ints

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        pieces = [_WORD.split(text) for text in texts]
        ids: dict[str, int] = defaultdict(count().__next__)
        every = chain.from_iterable([each[1::2] for each in pieces])
        words = np.fromiter(map(ids.__getitem__, every), dtype=np.int64)
        plain = [b"0" if _DIGIT.search(word) else word.casefold().encode() for word in ids]
        counts = np.array([len(each) // 2 for each in pieces], dtype=np.int64)
        rows, firsts = np.repeat(np.arange(len(texts)), counts), np.append(0, counts.cumsum())
        offsets = np.append(0, np.array([*map(len, plain)], dtype=np.int64)[words].cumsum())
        ends = np.searchsorted(offsets, offsets[:-1] + _SHINGLE_SIZE)
        is_whole = ends <= firsts[rows + 1]
        ends = np.minimum(ends, firsts[rows + 1])

        # A polynomial hash of any range is a difference of two running sums, shifted back.
        powers, inverses = (
            np.full(len(words), pow(_MULTIPLIER, sign, 2**64), dtype=np.uint64).cumprod()
            for sign in (1, -1)
        )
        codes = np.array([*map(crc32, plain)], dtype=np.uint64)[words]
        terms = codes * powers
        sums = np.append(np.uint64(0), terms.cumsum())
        hashes = ((sums[ends] - sums[:-1]) * inverses).view(np.int64)
        return cls(pieces, firsts, rows, offsets, ends, hashes, is_whole, codes)

    def separators(self, first: int, end: int) -> tuple[str, str]:
        """What stands before and after a range of words. A text's edges count as line breaks."""
        row = self.rows[first]
        pieces, start = self.pieces[row], self.firsts[row]
        return (
            "\n" * int(first == start) + pieces[2 * (first - start)],
            pieces[2 * (end - start)] + "\n" * int(end == self.firsts[row + 1]),
        )

    def text(self, first: int, end: int) -> str:
        row = self.rows[first]
        start = self.firsts[row]
        return "".join(self.pieces[row][2 * (first - start) + 1 : 2 * (end - start)])
