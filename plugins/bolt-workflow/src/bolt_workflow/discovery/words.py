"""The words of a text in any script, and which of them are stop words."""

import re
from collections import Counter
from typing import NamedTuple
from unicodedata import normalize

_CHARACTERS_READ = 600
_LEAST_SHARE_OF_A_LANGUAGE = 0.04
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
    from icu4py.breakers import WordBreaker

    # ICU refuses half of a surrogate pair.
    start = _ADDRESS.sub(",", text[:_CHARACTERS_READ].encode(errors="ignore").decode())
    pieces = list(WordBreaker(start, "und"))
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


def stop_words(counts: Counter[str]) -> set[str]:
    """The stop words among some counted words, from the list of each language that they are in."""
    import stopwordsiso

    lists = [
        counts.keys() & map(_folded, stopwordsiso.stopwords(language))
        for language in sorted(stopwordsiso.langs())
    ]
    found: set[str] = set()
    while True:
        best = max(
            (words - found for words in lists), key=lambda new: sum(map(counts.__getitem__, new))
        )
        if sum(counts[word] for word in best) <= _LEAST_SHARE_OF_A_LANGUAGE * counts.total():
            return found
        found |= best


def is_fragment(key: str) -> bool:
    """Whether a word is one character or Japanese grammar, and so says nothing alone."""
    return len(key) == 1 or bool(_HIRAGANA.fullmatch(key))


def _folded(word: str) -> str:
    return normalize("NFKC", word).casefold()
