"""The words that set a cluster apart."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from math import log

_KEYWORDS = 8
_WORDS_IN_A_NAME, _STEM = 3, 6
_CHARACTERS_READ = 1_000
_HAN = re.compile(r"[\u3400-\u9fff]+")
_WORD = re.compile(r"[^\W\d_][^\s!-\"$-&(-*,-/:-@\[-`{-~\u2010-\u2027\u3000-\u303f\uff00-\uff20]*")
# scikit-learn's list would drop "bill", "call", "interest" and "amount", which name real topics.
_FUNCTION_WORDS = frozenset(
    """a about am an and any are as at be been but by can could did do does for from get got had
    has have hello hi how i i'd i'm i've if in is it it's its just me my of on or our please
    should so some than thanks that the their them then there these they this to us was we were
    what what's when where which who why will with would you your
    一下 一个 什么 我们 怎么 可以""".split()  # noqa: SIM905
)


def keywords_by_cluster(clusters: Sequence[Sequence[str]]) -> list[list[str]]:
    """Rank words and word pairs by their share of a cluster's texts, against the others'."""
    inside = [Counter(term for text in texts for term in _terms(text)) for texts in clusters]
    overall: Counter[str] = Counter()
    for counts in inside:
        overall.update(counts)
    total = sum(map(len, clusters))

    def best(counts: Counter[str], size: int) -> list[str]:
        def weight(term: str) -> float:
            share = counts[term] / size
            elsewhere = (overall[term] - counts[term] + 1) / (total - size + 2)
            return share * log(1 + share / elsewhere) * (1.3 if " " in term else 1)

        chosen: list[str] = []
        for term in sorted(counts, key=lambda term: (-weight(term), term)):
            if len(chosen) == _KEYWORDS or (chosen and counts[term] == 1 and size > 5):
                break
            if not set(term.split()) <= {word for earlier in chosen for word in earlier.split()}:
                chosen.append(term)
        return chosen

    return [best(counts, len(texts)) for counts, texts in zip(inside, clusters, strict=True)]


def name_from(keywords: Sequence[str]) -> str:
    """The leading keywords, less those that only repeat a stem."""
    by_stem: dict[str, str] = {}
    for keyword in keywords:
        if len(by_stem) < _WORDS_IN_A_NAME:
            for word in keyword.split():
                by_stem.setdefault(word.removesuffix("s")[:_STEM], word)
    return " ".join(by_stem.values())


def _terms(text: str) -> set[str]:
    text = text[:_CHARACTERS_READ].casefold()
    if _HAN.search(text):
        import rjieba

        text = _HAN.sub(lambda run: f" {' '.join(rjieba.cut(run[0]))} ", text)
    words = [word.strip("'") for word in _WORD.findall(text)]
    kept = [word if len(word) > 1 and word not in _FUNCTION_WORDS else "" for word in words]
    return {*filter(None, kept), *(f"{a} {b}" for a, b in pairwise(kept) if a and b)}
