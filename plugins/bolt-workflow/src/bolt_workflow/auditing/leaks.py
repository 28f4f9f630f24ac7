"""Texts that spell out their own label.

A text about refunds may well say "refund". It is a leak when the label sits in the same frame
in many texts, such as `Category: refund`, or is a code that nobody would type.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache

from bolt_workflow.auditing.corpus import Corpus
from bolt_workflow.auditing.findings import Finding, counted

_FRAME_CHARACTERS = 25
_LEAST_FRAMED_ROWS = 5
_SERIOUS_SHARE = 0.1
_SERIOUS_SHARE_OF_A_CLASS = 0.8
_MARKUP = re.compile(r"[:：\[\]【】<>{}()#|=]")
_CODE = re.compile(r"[a-z][._/][a-z]", re.IGNORECASE)
_WORD_CHARACTER = "[a-z0-9]"


def labels_in_texts(corpus: Corpus) -> Iterator[Finding]:
    labelled = [row for row in corpus.filled if corpus.labels[row]]
    pattern = cache(_pattern)
    mentions = {
        row: found
        for row in labelled
        if (found := list(pattern(corpus.labels[row]).finditer(corpus.texts[row])))
    }
    frames = {row: _frames(found[0], found[-1]) for row, found in mentions.items()}
    frame_counts = Counter(frame for own in frames.values() for frame in own)

    def is_telling(frame: str) -> bool:
        is_unnatural = _MARKUP.search(frame) or frame_counts[frame] >= len(labelled) / 2
        return bool(is_unnatural) and frame_counts[frame] >= _LEAST_FRAMED_ROWS

    leaked = [
        row
        for row, found in mentions.items()
        if any(map(is_telling, frames[row])) or _CODE.search(found[0][0])
    ]
    sizes = Counter(corpus.labels[row] for row in labelled)
    is_serious = len(leaked) > _SERIOUS_SHARE * len(labelled) or any(
        count >= max(_LEAST_FRAMED_ROWS, _SERIOUS_SHARE_OF_A_CLASS * sizes[label])
        for label, count in Counter(corpus.labels[row] for row in leaked).items()
    )
    rows = list(mentions) if len(mentions) > len(labelled) / 2 and not is_serious else leaked
    yield Finding(
        "label-in-text",
        "problem" if is_serious else "note",
        f"{counted(len(rows), 'text spells out its', 'texts spell out their')} own label "
        f"({len(rows) / max(len(labelled), 1):.1%})" + (": a leak." if is_serious else "."),
        "Remove the label from the texts, unless new texts will contain it too. Otherwise a "
        "model will learn only to look for it.",
        [corpus.case(row, f"at character {mentions[row][0].start() + 1:,}") for row in rows],
    )


def _pattern(label: str) -> re.Pattern[str]:
    # A code may be glued to the next word, as where line breaks were deleted.
    if _CODE.search(label):
        return re.compile(re.escape(label), re.IGNORECASE)
    return re.compile(rf"(?<!{_WORD_CHARACTER}){re.escape(label)}(?!{_WORD_CHARACTER})", re.I)


def _frames(first: re.Match[str], last: re.Match[str]) -> list[str]:
    """What surrounds a label near the start or the end of its text, with * for the label."""
    text, frames = first.string, []
    if first.start() <= _FRAME_CHARACTERS:
        frames.append(f"^{text[: first.start()]}*{_markup_in(text[first.end() :][:2])}")
    if len(text) - last.end() <= _FRAME_CHARACTERS:
        frames.append(f"{_markup_in(text[: last.start()][-2:])}*{text[last.end() :]}$")
    return frames


def _markup_in(characters: str) -> str:
    return "".join(_MARKUP.findall(characters))
