"""The words of a text in any script, and which of them are stop words."""

import re
from collections import Counter
from functools import cache, lru_cache
from typing import NamedTuple
from unicodedata import normalize

from bolt_workflow.word_breaks import word_pieces

_CHARACTERS_READ = 600
_LEAST_SHARE_OF_A_LANGUAGE, _LEAST_WORDS_OF_A_LANGUAGE = 0.05, 3
_ADDRESS = re.compile(r"(?:https?://|www\.|[!-~]{0,64}@)[!-~]+")
_HIRAGANA = re.compile(r"[\u3041-\u309f]+")
_JAPANESE_STEM = re.compile(r"[\u4e00-\u9fff][\u3041-\u309f]*")


class Word(NamedTuple):
    """A word as it is compared, as it was typed, and the space or hyphen before it."""

    key: str
    typed: str
    gap: str


def clauses(text: str) -> list[list[Word]]:
    """The runs of words that no punctuation, number, address or mask such as XXXX interrupts."""
    pieces = word_pieces(_ADDRESS.sub(",", text[:_CHARACTERS_READ]))
    found: list[list[Word]] = [[]]
    gap = ""
    # The last word of a long text may be cut short.
    for piece in pieces[:-1] if len(text) > _CHARACTERS_READ else pieces:
        run, key = found[-1], _folded(piece)
        if piece in (" ", "-") and not gap:
            gap = piece
            continue
        if not piece[0].isalpha() or (len(key) > 1 and not key.strip("x")):
            found.append([])
        elif run and not gap and _HIRAGANA.fullmatch(key) and _JAPANESE_STEM.fullmatch(run[-1].key):
            # ICU cuts a Japanese verb's ending into syllables.
            run[-1] = Word(run[-1].key + key, run[-1].typed + piece, run[-1].gap)
        else:
            run.append(Word(key, piece, gap))
        gap = ""
    return list(filter(None, found))


def stop_words(counts: Counter[str]) -> dict[str, set[str]]:
    """The languages that some counted words are in, main one first, with their stop words there."""
    found: dict[str, set[str]] = {}
    rest = set(counts)
    while True:
        hits = {language: rest & listed for language, listed in _stop_lists().items()}
        cover = {
            language: sum(counts[word] for word in words)
            for language, words in hits.items()
            if len(words) >= _LEAST_WORDS_OF_A_LANGUAGE
        }
        best = max(cover, key=cover.__getitem__, default="")
        if cover.get(best, 0) <= _LEAST_SHARE_OF_A_LANGUAGE * counts.total():
            return found
        found[best] = hits[best]
        rest -= hits[best]


def is_fragment(key: str) -> bool:
    """Whether a word is one character or Japanese grammar, and so says nothing alone."""
    return len(key) == 1 or bool(_HIRAGANA.fullmatch(key))


@lru_cache(maxsize=2**16)
def _folded(word: str) -> str:
    return normalize("NFKC", word).casefold()


@cache
def _stop_lists() -> dict[str, set[str]]:
    from stopwordsiso import langs, stopwords

    return {language: set(map(_folded, stopwords(language))) for language in sorted(langs())}
