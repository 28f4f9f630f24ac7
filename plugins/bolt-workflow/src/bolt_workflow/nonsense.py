"""Texts that say nothing: empty, a bare number, or keys struck at random.

An encoder places such texts somewhere, and now and then that is inside a class.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bolt_core.arrays import Flags, Floats, Ints
from bolt_core.building import load_dataset
from bolt_core.training_set import Labelled

_LETTER = re.compile(r"[^\W\d_]")
_NOT_LATIN = re.compile(r"[^a-z]+")
# Links and ids are random letters in a real message.
_CODE = re.compile(r"(?<!\S)\S*[\d/@]\S*")
_SYMBOLS = 27
_CHARACTERS_READ = 300
# Shorter texts are too often real abbreviations.
_LEAST_PAIRS = 5
_GIBBERISH_BELOW = -0.3
_MOST_EXAMPLES_FLAGGED = 0.001


@dataclass(frozen=True)
class NonsenseFilter:
    """`odds` holds the log odds of each pair of ASCII letters in real text, against chance.

    `needs_letters` is off if a known class is made of bare numbers or symbols.
    """

    odds: list[float]
    gibberish_below: float
    needs_letters: bool

    @classmethod
    def fit(cls, rows: Labelled) -> Self:
        """Learn from the user's texts, for their language and jargon, and from the demo's."""
        shares = np.zeros(_SYMBOLS**2)
        for texts in (rows.texts, load_dataset("demo").train.texts):
            counts = np.bincount(_letter_pairs(texts)[0], minlength=len(shares))
            shares += counts / (counts.sum() + 1000)
        odds = np.log(0.98 * len(shares) * shares / shares.sum() + 0.02).round(2)
        own = _plausibility(rows.texts, odds)
        lowest = np.quantile(own, _MOST_EXAMPLES_FLAGGED, method="lower") if len(own) else 0
        letterless = np.bincount(rows.labels, [not _LETTER.search(text) for text in rows.texts])
        needs_letters = not (letterless > np.bincount(rows.labels) / 2).any()
        return cls(odds.tolist(), min(_GIBBERISH_BELOW, float(lowest)), needs_letters)

    def __call__(self, texts: Sequence[str]) -> Flags:
        has_content = _LETTER.search if self.needs_letters else str.strip
        is_blank = np.array([not has_content(text) for text in texts], dtype=bool)
        is_gibberish: Flags = _plausibility(texts, np.array(self.odds)) < self.gibberish_below
        is_gibberish |= is_blank
        return is_gibberish


def _plausibility(texts: Sequence[str], odds: Floats) -> Floats:
    pairs, rows = _letter_pairs(texts)
    counts = np.bincount(rows, minlength=len(texts))
    totals = np.bincount(rows, odds[pairs], minlength=len(texts))
    return np.where(counts >= _LEAST_PAIRS, totals / np.maximum(counts, 1), 0)


def _letter_pairs(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """Each pair's id and its text's position. Texts that are not all ASCII are not judged."""
    # A backtick comes just before "a", so it serves as symbol 0: the gap between words.
    spelled = [
        _NOT_LATIN.sub("`", f" {_CODE.sub(' ', text[:_CHARACTERS_READ].lower())} ")
        if text.isascii()
        else "`"
        for text in texts
    ]
    symbols = np.frombuffer("".join(spelled).encode(), dtype=np.uint8).astype(np.int16) - ord("`")
    pairs = symbols[:-1] * _SYMBOLS + symbols[1:]
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), [len(text) for text in spelled])[:-1]
    return pairs[pairs > 0], rows[pairs > 0]
