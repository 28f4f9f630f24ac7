"""Checks that look at the texts alone."""

import re
from collections import defaultdict
from collections.abc import Iterator

from bolt_workflow.auditing.corpus import Corpus
from bolt_workflow.auditing.findings import Finding, counted

_SHORTEST_CUT = 20
_LEAST_CUT_TEXTS = 3
_LEAST_CUT_TEXTS_MIDWAY = 10
# How many times as common as the lengths just below it a length must be to count as a cut.
_PILE_UP = 6
_LENGTHS_COMPARED = 10
_FINISHED = re.compile(r"""(?<!\.\.)[.!?。！？]["')]?$""")
_CUT_MARK = re.compile(
    r"(\[(\.\.\.|…|truncated)]|\(truncated\)|(\.\.\.|…) ?(read|see) more)$", re.I
)
_ENDING = 30


def empty_texts(corpus: Corpus) -> Iterator[Finding]:
    cases = [corpus.case(row) for row, text in enumerate(corpus.texts) if not text]
    summary = f"{counted(len(cases), 'row has', 'rows have')} no text."
    yield Finding("empty-text", "problem", summary, "Fill them in or remove them.", cases)


def truncated_texts(corpus: Corpus) -> Iterator[Finding]:
    """An export that cuts texts leaves many of exactly one length, ending mid-sentence."""
    by_length = defaultdict(list)
    for row in corpus.filled:
        by_length[len(corpus.texts[row])].append(row)
    cut = {
        row: f"ends in {mark[0]}"
        for row in corpus.filled
        if (mark := _CUT_MARK.search(corpus.texts[row][-_ENDING:]))
    }
    limits = _pile_ups(corpus, by_length)
    for limit in limits:
        # A cut just after a space is one character shorter once trimmed.
        shorter = [row for row in by_length.get(limit - 1, []) if not _is_finished(corpus, row)]
        cut |= dict.fromkeys([*by_length[limit], *shorter], f"cut at {limit:,} characters")
    yield Finding(
        "truncated",
        "problem" if limits else "note",
        f"{counted(len(cut), 'text looks', 'texts look')} cut short.",
        "Export them again in full.",
        [corpus.case(row, cut[row]) for row in sorted(cut)],
    )


def _pile_ups(corpus: Corpus, by_length: dict[int, list[int]]) -> list[int]:
    # One template filled in many times has one length too, so templates are counted, not rows.
    counts = {n: len({corpus.templates[row] for row in rows}) for n, rows in by_length.items()}
    longest = max(counts, default=0)
    return [
        length
        for length, count in sorted(counts.items())
        if length >= _SHORTEST_CUT
        and count >= (_LEAST_CUT_TEXTS if length == longest else _LEAST_CUT_TEXTS_MIDWAY)
        and count >= _PILE_UP * _usual_count(counts, length)
        and sum(_is_finished(corpus, row) for row in by_length[length]) < len(by_length[length]) / 2
    ]


def _usual_count(counts: dict[int, int], length: int) -> float:
    below = range(length - 1 - _LENGTHS_COMPARED, length - 1)
    return sum(counts.get(other, 0) for other in below) / _LENGTHS_COMPARED


def _is_finished(corpus: Corpus, row: int) -> bool:
    return bool(_FINISHED.search(corpus.texts[row][-_ENDING:]))
