"""Finds the passages that recur in many texts, whatever those are about, and cuts them.

A passage counts as boilerplate if all of these hold. Case, punctuation, numbers and a name in the
middle of it make no difference.

- It is in at least five different training texts, and in 1% of them. Up to 2,000 labelled and 2,000
  unlabelled texts are sampled.
- It has about seven words if it ends a sentence or a line, or twenty if it runs on. A last line
  such as "Sent from my iPhone" may be shorter.
- It is spread over the classes, so a form letter that belongs to one class stays. Without labels,
  it stays if the rest of its texts is next to nothing, or is about one topic.

A footer that no training text had is read as part of the message. When your footers change, fit
again with some texts that have the new one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from bolt_core.arrays import Flags, Ints
from bolt_core.predictions import NONE
from bolt_encoders.ngrams import NgramWeights, ngram_counts, sketch
from bolt_encoders.preparing.shingles import Shingles
from bolt_encoders.vectors import unit

_LEAST_TEXTS, _LEAST_SHARE = 5, 0.01
# The sizes that a passage needs when it ends a sentence, and when it runs on into other words.
_LEAST_SENTENCE, _LEAST_RUN_ON = 30, 90
_LONGEST_SLOT, _LEAST_MESSAGE = 30, 20
_USUALLY = 0.8
_LONGEST_TAIL = 6
# Texts of one class have a kappa of 1 and a mean cosine of 0.02 to 0.2. Any texts have 0 and 0.
_MOST_KAPPA, _MOST_COSINE = 0.4, 0.015
_SENTENCE_END = re.compile(r"[\n.!?:|)\]。！？：।؟]")
_TEXTS_A_BLOCK = 256
_SKETCH_WIDTH = 1024


def _no_hashes() -> Ints:
    return np.zeros(0, dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Boilerplate:
    """The hashes of its `shingles`, and of the `slots` between two of them that a name fills.

    A passage may end in short words at which no shingle ends. `tails` has each of those, hashed
    with the two words before it.
    """

    shingles: Ints = field(default_factory=_no_hashes)
    slots: Ints = field(default_factory=_no_hashes)
    tails: Ints = field(default_factory=_no_hashes)

    @classmethod
    def learn(cls, texts: Sequence[str], labels: Ints) -> Self:
        """Learn from distinct texts, whose `labels` are `NONE` where they have none."""
        words = Shingles.of(texts)
        least = max(_LEAST_TEXTS, _LEAST_SHARE * len(texts))
        recurring = cls(*_recurring(words, least))
        recurring = replace(recurring, tails=_tails(words, recurring._runs(words)[1], least))
        inside = np.zeros(len(words.rows), dtype=bool)
        for first, end in recurring._passages(words):
            inside[first:end] = words.ends[first:end] <= end
        inside &= np.isin(words.hashes, recurring.shingles)
        hashes, carriers = _carriers(words, np.flatnonzero(inside))
        is_frequent = carriers.sum(axis=0) >= least
        if not is_frequent.any():
            return cls()
        hashes, carriers = hashes[is_frequent], carriers[:, is_frequent]

        is_content = _leans_to_a_class(carriers, labels)
        is_judged = carriers[labels != NONE].sum(axis=0) >= _LEAST_TEXTS
        is_judged &= len(np.unique(labels[labels != NONE])) > 1
        if not is_judged.all():
            candidates = replace(recurring, shingles=hashes[~(is_judged & is_content)])
            rests = [rest for rest, _ in candidates._split(words)]
            is_content = np.where(is_judged, is_content, _leans_to_a_topic(carriers, rests))
        return replace(recurring, shingles=hashes[~is_content]) if not is_content.all() else cls()

    def cut(self, texts: Sequence[str]) -> Iterator[tuple[str, dict[int, str]]]:
        """Each text without its boilerplate, unless nothing would be left, and what was cut.

        A passage's key is the hash of its first words.
        """
        if not len(self.shingles):
            yield from ((text, {}) for text in texts)
            return
        for start in range(0, len(texts), _TEXTS_A_BLOCK):
            block = texts[start : start + _TEXTS_A_BLOCK]
            for text, (rest, passages) in zip(block, self._split(Shingles.of(block)), strict=True):
                yield (rest, passages) if rest and passages else (text, {})

    def _split(self, words: Shingles) -> Iterator[tuple[str, dict[int, str]]]:
        by_row = groupby(self._passages(words), lambda passage: int(words.rows[passage[0]]))
        found = {row: list(passages) for row, passages in by_row}
        for row in range(len(words.pieces)):
            passages = found.get(row, [])
            edges = [words.firsts[row], *(at for each in passages for at in each)]
            kept = zip(edges[::2], [*edges[1::2], words.firsts[row + 1]], strict=True)
            rest = [_with_punctuation(words, first, end) for first, end in kept if first < end]
            cut = {int(words.hashes[first]): words.text(first, end) for first, end in passages}
            yield "\n".join(rest), cut

    def _runs(self, words: Shingles) -> tuple[Ints, Ints]:
        """The first words and the ends of the ranges that the shingles cover."""
        found = np.flatnonzero(np.isin(words.hashes, self.shingles))
        if not len(found):
            return found, found
        left, right = found[:-1], found[1:]
        slots, is_slot = _slots(words, left, right)
        is_joined = (right < words.ends[left]) | (is_slot & np.isin(slots, self.slots))
        firsts, lasts = found[np.append(True, ~is_joined)], found[np.append(~is_joined, True)]
        ends, limits = words.ends[lasts], np.append(firsts[1:], len(words.rows))
        limits = np.minimum(limits, words.firsts[words.rows[firsts] + 1])
        for _ in range(_LONGEST_TAIL if len(self.tails) else 0):
            going = np.flatnonzero(ends < limits)
            ends[going] += np.isin(_last_words(words, ends[going] + 1, 3), self.tails)
        return firsts, ends

    def _passages(self, words: Shingles) -> Iterator[tuple[int, int]]:
        """The runs that are no mere turn of phrase."""
        firsts, ends = self._runs(words)
        for first, end in zip(firsts.tolist(), ends.tolist(), strict=True):
            before, after = words.separators(first, end)
            size = words.offsets[end] - words.offsets[first]
            least = _LEAST_SENTENCE if _SENTENCE_END.search(after) else _LEAST_RUN_ON
            is_last_line = "\n" in before and end == words.firsts[words.rows[first] + 1]
            if size >= least or (is_last_line and words.is_whole[first]):
                yield first, end


def _recurring(words: Shingles, least: float) -> tuple[Ints, Ints]:
    """The shingles that are in `least` texts or more, and the slots that usually join them."""
    every = np.arange(len(words.rows))
    hashes, carriers = _carriers(words, every)
    columns = np.searchsorted(hashes, words.hashes)
    counts = carriers.sum(axis=0)[columns]
    # A shingle that overlaps a much commoner one holds a word from beside the passage.
    commonest = counts.copy()
    for step in range(1, int((words.ends - every).max(initial=1))):
        left = every[every + step < words.ends]
        commonest[left] = np.maximum(commonest[left], counts[left + step])
        commonest[left + step] = np.maximum(commonest[left + step], counts[left])
    is_edge = np.bincount(columns, commonest > 2 * counts) > np.bincount(columns) / 2
    found = every[(counts >= least) & ~is_edge[columns]]

    left, right = found[:-1], found[1:]
    slots, is_slot = _slots(words, left, right)
    # A slot must be usual for both sides, or for one that is too long to be a turn of phrase.
    runs = np.append(0, right >= words.ends[left]).cumsum()[: len(found)]
    firsts, lasts = (found[np.searchsorted(runs, runs + past) - past] for past in (0, 1))
    is_long = words.offsets[words.ends[lasts]] - words.offsets[firsts] >= _LEAST_SENTENCE
    if_long = np.where(is_long, counts[found], np.inf)
    chances = np.min([np.maximum(counts[left], counts[right]), if_long[:-1], if_long[1:]], axis=0)
    slots, first, times = np.unique(slots[is_slot], return_index=True, return_counts=True)
    return np.unique(words.hashes[found]), slots[times >= _USUALLY * chances[is_slot][first]]


def _tails(words: Shingles, ends: Ints, least: float) -> Ints:
    """The words that usually follow the passages which stop before `ends`, one after another."""
    tails = []
    for _ in range(_LONGEST_TAIL):
        _, ending, endings = np.unique(
            _last_words(words, ends, 2), return_inverse=True, return_counts=True
        )
        goes_on = ends < words.firsts[words.rows[ends - 1] + 1]
        ends, needed = ends[goes_on] + 1, np.maximum(_USUALLY * endings[ending[goes_on]], least)
        hashes = _last_words(words, ends, 3)
        _, which, counts = np.unique(hashes, return_inverse=True, return_counts=True)
        tails.append(hashes[counts[which] >= needed])
        ends = ends[counts[which] >= needed]
    return np.unique(np.concatenate(tails))


def _last_words(words: Shingles, ends: Ints, count: int) -> Ints:
    """A hash of the `count` words before each of `ends`."""
    codes = words.codes[np.maximum(ends[:, None] - 1 - np.arange(count), 0)].astype(np.int64)
    hashes: Ints = codes @ 1009 ** np.arange(count)
    return hashes


def _slots(words: Shingles, left: Ints, right: Ints) -> tuple[Ints, Flags]:
    """A hash for each pair of shingles, and whether at most a few words part them."""
    gaps = words.offsets[right] - words.offsets[words.ends[left]]
    is_slot = (gaps >= 0) & (gaps <= _LONGEST_SLOT) & (words.rows[left] == words.rows[right])
    for at in np.flatnonzero(is_slot & (gaps > 0)):
        # What follows a colon is the answer in a form, which may say what the text is about.
        is_slot[at] = ":" not in words.separators(left[at], words.ends[left[at]])[1]
    return words.hashes[left] * 3 + words.hashes[right], is_slot


def _carriers(words: Shingles, positions: Ints) -> tuple[Ints, csr_array]:
    """The distinct shingles at these positions, and a (texts, shingles) matrix of who has them."""
    hashes, columns = np.unique(words.hashes[positions], return_inverse=True)
    cells = (np.ones(len(positions), dtype=bool), (words.rows[positions], columns))
    return hashes, csr_array(cells, shape=(len(words.pieces), len(hashes))).astype(np.float32)


def _leans_to_a_class(carriers: csr_array, labels: Ints) -> Flags:
    """Whether one class has far more of each shingle's labelled carriers than its share."""
    rows = np.flatnonzero(labels != NONE)
    members = csr_array((np.ones(len(rows)), (labels[rows], rows)), (labels.max() + 2, len(labels)))
    counts = (members @ carriers).tocoo()
    shares = counts.data / counts.sum(axis=0)[counts.col]
    chances = members.sum(axis=1)[counts.row] / max(len(rows), 1)
    leans = shares - chances > _MOST_KAPPA * (1 - chances) + 1e-9
    return np.isin(np.arange(carriers.shape[1]), counts.col[leans])


def _leans_to_a_topic(carriers: csr_array, rests: list[str]) -> Flags:
    """Whether what is left of each shingle's carriers is next to nothing, or of one topic."""
    # The other lines may be scraps of the boilerplate, such as a greeting, which are alike too.
    messages = [max(rest.split("\n"), key=len) for rest in rests]
    is_scrap = np.array([len(message.encode()) < _LEAST_MESSAGE for message in messages])
    counts, sizes = ngram_counts(messages), carriers.sum(axis=0)
    vectors = unit(sketch(NgramWeights.fit(counts)(counts), _SKETCH_WIDTH))
    sums = carriers.T @ unit(vectors - vectors.mean(axis=0))
    mean_cosines = ((sums**2).sum(axis=1) - sizes) / (sizes * (sizes - 1))
    leans: Flags = (mean_cosines > _MOST_COSINE) | (is_scrap @ carriers > _USUALLY * sizes)
    return leans


def _with_punctuation(words: Shingles, first: int, end: int) -> str:
    """A range of words, with the punctuation that opens it and that follows on its line."""
    before, after = words.separators(first, end)
    row = words.rows[first]
    opening = before if first == words.firsts[row] else "".join(re.split(r"\s", before)[1:][-1:])
    closing = after if end == words.firsts[row + 1] else after.partition("\n")[0]
    return f"{opening}{words.text(first, end)}{closing}".strip()
