"""Why a text got its answer: the words that decided, and the nearest labelled examples.

`--explain` adds the column `explanation`, with up to five words, strongest first. They are the
words whose removal most weakens the nearest class against the next one. For a text that is unlike
the known classes, they are the words whose removal makes it look most familiar. This works with
every method and script. It reads the first 3,000 characters, and costs about one prediction for
each distinct word, and at most 72.

`--labeled FILE` also adds the three nearest rows of that file, cut to 500 characters, as `example`,
`example_label`, `example_2` and so on.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bolt_core.arrays import Floats
from bolt_core.method import AnyMethod
from bolt_core.predictions import OpenSetPrediction
from bolt_datasets import Table
from bolt_encoders.neighbours import nearest
from bolt_encoders.vectors import unit
from bolt_workflow.examples import labelled_rows
from bolt_workflow.word_breaks import word_pieces

#: No text costs more predictions than this to explain.
MOST_TRIALS = 72
_CHARACTERS_READ = 3_000
_MOST_WORDS_TRIED_SINGLY, _GROUPS, _GROUPS_KEPT = 24, 12, 3
_WORDS_SHOWN, _LEAST_SHARE_OF_THE_TOP_EFFECT = 5, 0.25
_EXAMPLES_SHOWN, _EXAMPLE_CHARACTERS = 3, 500
_TEXTS_EXPLAINED_A_BLOCK, _TEXTS_EMBEDDED_A_BLOCK = 32, 4_096


def deciding_words(method: AnyMethod, texts: Sequence[str], is_unlike: Sequence[bool]) -> list[str]:
    """For each text, the words whose removal most weakens its answer, strongest first.

    The answer is the nearest class, or that the text is unlike them all where `is_unlike`.
    """
    found: list[str] = []
    for start in range(0, len(texts), _TEXTS_EXPLAINED_A_BLOCK):
        block = slice(start, start + _TEXTS_EXPLAINED_A_BLOCK)
        searches = [_Search(*row) for row in zip(texts[block], is_unlike[block], strict=True)]
        while unfinished := [search for search in searches if search.groups]:
            trials = [search.trials() for search in unfinished]
            answer: OpenSetPrediction = method.predict([text for own in trials for text in own])
            ends = np.cumsum([len(own) for own in trials])
            for search, rows in zip(unfinished, np.split(np.arange(ends[-1]), ends), strict=False):
                search.narrow(answer.take(rows))
        found += [", ".join(search.words) for search in searches]
    return found


class _Search:
    """Leaves out groups of a text's words, and then the words of the groups that mattered most."""

    def __init__(self, text: str, is_unlike: bool) -> None:
        self._pieces = [(piece.casefold(), piece) for piece in word_pieces(text[:_CHARACTERS_READ])]
        self._spelling = dict(reversed(self._pieces))
        self._is_unlike = is_unlike
        self.words: list[str] = []
        self.groups: list[list[str]] = []
        self._divide(list(dict.fromkeys(key for key, _ in self._pieces if _is_word(key))))

    def trials(self) -> list[str]:
        """The whole text, then the text without each group. A repeated word goes everywhere."""
        return [
            "".join(piece for key, piece in self._pieces if key not in left_out)
            for left_out in map(set, [[], *self.groups])
        ]

    def narrow(self, answer: OpenSetPrediction) -> None:
        """Take the answers to `trials`."""
        support = answer.score if self._is_unlike else _lead(answer, answer.nearest[0])
        support = np.nan_to_num(support.astype(np.float32)).astype(float)
        effects = support[0] - support[1:]
        order = np.argsort(-effects, kind="stable")
        if any(group[1:] for group in self.groups):
            self._divide([word for at in order[:_GROUPS_KEPT] for word in self.groups[at]])
            return
        least = max(_LEAST_SHARE_OF_THE_TOP_EFFECT * effects.max(), 0)
        # The only word of a text decided, whatever the method makes of an empty one.
        strong = [at for at in order[:_WORDS_SHOWN] if effects[at] > least or len(order) == 1]
        self.words, self.groups = [self._spelling[self.groups[at][0]] for at in strong], []

    def _divide(self, words: list[str]) -> None:
        count = len(words) if len(words) <= _MOST_WORDS_TRIED_SINGLY else _GROUPS
        self.groups = [
            words[part * len(words) // count : (part + 1) * len(words) // count]
            for part in range(count)
        ]


def _is_word(piece: str) -> bool:
    return any(map(str.isalnum, piece))


def _lead(answer: OpenSetPrediction, label: int) -> Floats:
    """How far a class is ahead of the best other one, or else how known the text looks."""
    if answer.class_scores is None:
        return np.where(answer.nearest == label, -answer.score, -answer.score.max() - 1)
    lead: Floats = answer.class_scores[:, label] - np.delete(answer.class_scores, label, 1).max(1)
    return lead


@dataclass(frozen=True, eq=False)
class ExampleIndex:
    """Labelled texts with the vectors by which a method compares them. It is never saved."""

    method: AnyMethod
    texts: list[str]
    labels: list[str]
    vectors: Floats

    @classmethod
    def of(cls, method: AnyMethod, table: Table) -> Self:
        batch = labelled_rows(table)
        rows = dict(zip(batch.texts, map(str, batch.labels), strict=True))
        texts = list(rows)
        starts = range(0, len(texts), _TEXTS_EMBEDDED_A_BLOCK)
        blocks = [
            unit(method.embed_texts(texts[at : at + _TEXTS_EMBEDDED_A_BLOCK])) for at in starts
        ]
        shown = [text[:_EXAMPLE_CHARACTERS] for text in texts]
        return cls(method, shown, list(rows.values()), np.vstack(blocks))

    def columns(self, texts: Sequence[str]) -> dict[str, list[Any]]:
        """`example` and `example_label`, then `example_2` and so on. An empty text has none."""
        rows, _ = nearest(unit(self.method.embed_texts(texts)), self.vectors, _EXAMPLES_SHOWN)
        return {
            f"{name}{f'_{rank}' if rank > 1 else ''}": [
                values[row] if text else None for row, text in zip(found, texts, strict=True)
            ]
            for rank, found in enumerate(rows.T, start=1)
            for name, values in (("example", self.texts), ("example_label", self.labels))
        }
