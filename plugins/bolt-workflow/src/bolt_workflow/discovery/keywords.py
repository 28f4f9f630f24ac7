"""The words and phrases that set a cluster apart."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from itertools import repeat
from math import log
from statistics import mode
from typing import TypeVar

from bolt_workflow.discovery.words import Word, clauses, is_fragment, stop_words

_KEYWORDS = 8
_MOST_WORDS, MOST_CHARACTERS, _MOST_RANKED = 4, 40, 200
# Stop lists hold "bill", "call" and "order" too. Such a word counts in a cluster that is about it.
_LEAST_SHARE_OF_A_SUBJECT, _LEAST_LIFT_OF_A_SUBJECT = 0.3, 5
_SHARE_OF_A_SET_EXPRESSION = 0.8

Key = tuple[str, ...]
Text = list[list[Word]]
T = TypeVar("T")


@dataclass(frozen=True)
class Phrase:
    """Consecutive words in their commonest spelling, and how many `texts` have them."""

    words: Key
    spelling: str
    texts: int


def phrases_by_cluster(clusters: Sequence[Sequence[str]]) -> list[list[Phrase]]:
    """Rank each cluster's phrases by their share of its texts, against that of other clusters."""
    parsed = [list(map(clauses, texts)) for texts in clusters]
    sizes = list(map(len, clusters))
    spellings = [
        _spellings(texts, content)
        for texts, content in zip(parsed, _content_words(parsed), strict=True)
    ]
    overall = _summed({key: len(seen) for key, seen in own.items()} for own in spellings)

    def ranked(own: dict[Key, list[str]], size: int, total: int) -> list[Phrase]:
        weights = {
            key: len(seen) / size * log(1 + _lift(len(seen), size, overall[key], total))
            for key, seen in own.items()
        }
        # In a small cluster few phrases recur, so the words at their ends count too.
        blended = {key: weights[key] * weights[key[:1]] * weights[key[-1:]] for key in _whole(own)}
        leading = nsmallest(_MOST_RANKED, blended, key=lambda key: (-blended[key], -len(key), key))
        return [Phrase(key, mode(sorted(own[key])[::-1]), len(own[key])) for key in leading]

    return list(map(ranked, spellings, sizes, repeat(sum(sizes))))


def keywords(phrases: Sequence[Phrase]) -> list[str]:
    """The leading phrases, less those that add no word or that only one text has."""
    chosen: list[str] = []
    used: set[str] = set()
    for phrase in phrases:
        if (phrase.texts > 1 or not chosen) and not used.issuperset(phrase.words):
            chosen.append(phrase.spelling)
            used.update(phrase.words)
    return chosen[:_KEYWORDS]


def _content_words(clusters: list[list[Text]]) -> Iterator[set[str]]:
    """Each cluster's words, less the stop words that it is not about."""
    words = [
        _summed({word.key: 1 for run in text for word in run} for text in texts)
        for texts in clusters
    ]
    lists = list(map(stop_words, words))
    # Beside English clusters, a German one would seem to be about "ist".
    languages = [next(iter(own), "") for own in lists]
    overall: dict[str, Counter[str]] = defaultdict(Counter)
    totals: Counter[str] = Counter()
    for texts, counts, language in zip(clusters, words, languages, strict=True):
        overall[language].update(counts)
        totals[language] += len(texts)
    for texts, counts, language, own in zip(clusters, words, languages, lists, strict=True):
        size, listed = len(texts), set().union(*own.values())
        subjects = {
            word
            for word, count in counts.items()
            if count >= _LEAST_SHARE_OF_A_SUBJECT * size
            and _lift(count, size, overall[language][word], totals[language])
            >= _LEAST_LIFT_OF_A_SUBJECT
        }
        yield {word for word in (counts.keys() - listed) | subjects if not is_fragment(word)}


def _lift(count: int, size: int, overall: int, total: int) -> float:
    """A share of a cluster's texts, over the smoothed share of all other texts."""
    return count / size * (total - size + 2) / (overall - count + 1)


def _summed(counts: Iterable[Mapping[T, int]]) -> Counter[T]:
    total: Counter[T] = Counter()
    for each in counts:
        total.update(each)
    return total


def _spellings(texts: list[Text], content: set[str]) -> dict[Key, list[str]]:
    """How each text that has a phrase spells it."""
    found = defaultdict(list)
    for text in texts:
        for key, spelling in dict(_phrases(text, content)).items():
            found[key].append(spelling)
    return found


def _whole(spellings: dict[Key, list[str]]) -> set[Key]:
    """The phrases that recur, or are short and join words that do, but are no piece of another."""
    counts = {key: len(seen) for key, seen in spellings.items()}
    pieces = {
        piece
        for key, count in counts.items()
        for cut in range(1, len(key) if count > 1 else 0)
        for piece in (key[:cut], key[cut:])
        if count >= _SHARE_OF_A_SET_EXPRESSION * counts.get(piece, 0)
    }
    short = {key for key in counts if len(key) < _MOST_WORDS}
    usual = {key for key in short if min(counts[key[:1]], counts[key[-1:]]) > 1}
    usual.update(key for key, count in counts.items() if count > 1)
    return (usual or short) - pieces


def _phrases(text: Text, content: set[str]) -> Iterator[tuple[Key, str]]:
    """The phrases that start and end with a content word."""
    for run in text:
        for at, first in enumerate(run):
            if first.key not in content:
                continue
            key: Key = ()
            spelling = ""
            for word in run[at : at + _MOST_WORDS]:
                key, spelling = (*key, word.key), spelling + (word.gap if key else "") + word.typed
                if word.key in content and len(spelling) <= MOST_CHARACTERS:
                    yield key, spelling
