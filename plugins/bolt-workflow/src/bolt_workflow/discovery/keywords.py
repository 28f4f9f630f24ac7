"""The words and phrases that set a cluster apart."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from math import log
from statistics import mode

from bolt_workflow.discovery.words import Word, clauses, is_fragment, stop_words

_KEYWORDS = 8
_MOST_WORDS, _MOST_CHARACTERS, _MOST_RANKED = 4, 40, 200
# Stop lists hold "bill", "call" and "order" too. Such a word counts in a cluster that is about it.
_LEAST_SHARE_OF_A_SUBJECT, _LEAST_LIFT_OF_A_SUBJECT = 0.3, 5
_SHARE_OF_A_SET_EXPRESSION = 0.8

Key = tuple[str, ...]


@dataclass(frozen=True)
class Phrase:
    """Consecutive words in their commonest spelling, and how many `texts` have them."""

    words: Key
    spelling: str
    texts: int
    weight: float


def phrases_by_cluster(clusters: Sequence[Sequence[str]]) -> list[list[Phrase]]:
    """Rank each cluster's phrases by their share of its texts, against that of other clusters."""
    parsed = [list(map(clauses, texts)) for texts in clusters]
    words = [
        Counter(key for text in texts for key in {word.key for run in text for word in run})
        for texts in parsed
    ]
    all_words: Counter[str] = Counter()
    for counts in words:
        all_words.update(counts)
    listed, total = stop_words(all_words), sum(map(len, clusters))

    def lift(inside: int, overall: int, size: int) -> float:
        return inside / size * (total - size + 2) / (overall - inside + 1)

    def content_words(counts: Counter[str], size: int) -> set[str]:
        subjects = {
            word
            for word, count in counts.items()
            if count >= _LEAST_SHARE_OF_A_SUBJECT * size
            and lift(count, all_words[word], size) >= _LEAST_LIFT_OF_A_SUBJECT
        }
        return {word for word in counts.keys() - (listed - subjects) if not is_fragment(word)}

    spellings: list[dict[Key, list[str]]] = [defaultdict(list) for _ in clusters]
    overall: Counter[Key] = Counter()
    for texts, counts, own in zip(parsed, words, spellings, strict=True):
        content = content_words(counts, len(texts))
        for text in texts:
            for key, spelling in dict(_phrases(text, content)).items():
                own[key].append(spelling)
                overall[key] += 1

    def ranked(own: dict[Key, list[str]], size: int) -> list[Phrase]:
        weights = {
            key: len(seen) / size * log(1 + lift(len(seen), overall[key], size))
            for key, seen in own.items()
        }
        # In a small cluster few phrases recur, so the words at their ends count too.
        blended = {
            key: (weight * weights[key[:1]] * weights[key[-1:]]) ** (1 / 3)
            for key, weight in weights.items()
        }
        leading = nsmallest(
            _MOST_RANKED, _whole(own), key=lambda key: (-blended[key], -len(key), key)
        )
        return [
            Phrase(key, mode(sorted(own[key], reverse=True)), len(own[key]), blended[key])
            for key in leading
        ]

    return [ranked(own, len(texts)) for own, texts in zip(spellings, clusters, strict=True)]


def keywords(phrases: Sequence[Phrase]) -> list[str]:
    """The leading phrases, less those that add no word or that only one text has."""
    chosen: list[str] = []
    used: set[str] = set()
    for phrase in phrases:
        if (phrase.texts > 1 or not chosen) and not used.issuperset(phrase.words):
            chosen.append(phrase.spelling)
            used.update(phrase.words)
    return chosen[:_KEYWORDS]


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
    usual = {
        key
        for key, count in counts.items()
        if count > 1 or (len(key) < _MOST_WORDS and min(counts[key[:1]], counts[key[-1:]]) > 1)
    }
    return (usual or set(counts)) - pieces


def _phrases(text: list[list[Word]], content: set[str]) -> Iterator[tuple[Key, str]]:
    """The phrases that start and end with a content word."""
    for run in text:
        for at, first in enumerate(run):
            if first.key not in content:
                continue
            key: Key = ()
            spelling = ""
            for word in run[at : at + _MOST_WORDS]:
                key, spelling = (*key, word.key), spelling + (word.gap if key else "") + word.typed
                if word.key in content and len(spelling) <= _MOST_CHARACTERS:
                    yield key, spelling
