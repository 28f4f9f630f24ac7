"""How a method reads texts. It is learned once, and saved with the model.

BOLT's own methods, which are those not named after a paper, prepare each text before they encode
it. They learn how from the training texts, and a saved model remembers that as hashes. Your rows
are written to output files unchanged.

- An HTML mail or fragment becomes its text. In plain text, only formatting such as `<b>` and
  escapes such as `&amp;` are removed, so a question about a `<div>` keeps its words.
- Quoted replies are dropped. A forwarded mail, or a reply with no words of its own, keeps what it
  quotes.
- Boilerplate, such as footers and disclaimers, is cut unless nothing else is left.
- A line that is mostly capitals is read in lower case.
- A long text is read in up to four pieces, called windows, each as long as the encoder's limit.
  Their vectors are averaged. Each window costs as much time as a text of that length, and
  `--set windows=N` allows from 1 to 16.
- `gcd-fast` and `gcd-tuned` also read the first sentence or so of a long text alone, and give it
  extra weight. The encoder's inner layers then come from that opening. `--set opening=0`
  turns this off.

Character n-grams come from the first 4,000 characters that are left, and nothing is read beyond the
first 20,000, not counting markup. A model that was saved without a preparation reads texts as they
come, until you fit it again.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bolt_core.arrays import Ints
from bolt_core.digest import content_order
from bolt_core.predictions import NONE
from bolt_encoders.preparing.boilerplate import Boilerplate
from bolt_encoders.preparing.markup import without_markup
from bolt_encoders.preparing.replies import without_quoted_replies

_MOST_CHARACTERS_OF_MARKUP, _MOST_CHARACTERS = 1_000_000, 20_000
# Of the labelled texts, and again of the others. A passage in 1% of them is still seen often.
_MOST_SAMPLED, _MOST_SAMPLED_CHARACTERS = 2_000, 2_000_000
_LONGEST_ACRONYM = 3


class Prepared(NamedTuple):
    """A text as it is read, and what it has lost."""

    text: str
    had_markup: bool = False
    had_quoted_reply: bool = False
    boilerplate: Mapping[int, str] = {}


@dataclass(frozen=True, eq=False)
class Preparation:
    """What is cut from a text, and how much of the rest the encoder and the n-grams read.

    With no `boilerplate`, not even an empty one, it leaves every text as it is.
    """

    boilerplate: Boilerplate | None = None
    windows: int = 1
    ngram_characters: int = 2_000
    #: The weight of a long text's opening, beside the whole text.
    opening: float = 0

    @classmethod
    def learn(cls, texts: Sequence[str], labels: Ints | None = None, windows: int = 1) -> Self:
        """`labels` are those of the first texts, and may be `NONE`."""
        label_of = dict(zip(texts, [] if labels is None else labels.tolist(), strict=False))
        labelled = {text for text, label in label_of.items() if label != NONE}
        sample = {
            message: label_of.get(text, NONE)
            for group in (set(texts) - labelled, labelled)
            for text, message in _sampled(list(group))
        }
        boilerplate = Boilerplate.learn([*sample], np.array([*sample.values()], dtype=np.int64))
        return cls(boilerplate, windows, 4_000)

    def __call__(self, texts: Sequence[str]) -> list[str]:
        if self.boilerplate is None:
            return list(texts)
        cuts = self.boilerplate.cut([_message(text)[0] for text in texts])
        return [_without_shouting(rest) for rest, _ in cuts]

    def explain(self, texts: Sequence[str]) -> Iterator[Prepared]:
        if self.boilerplate is None:
            yield from map(Prepared, texts)
            return
        messages = [_message(text) for text in texts]
        cuts = self.boilerplate.cut([message for message, _, _ in messages])
        for (_, had_markup, had_quoted_reply), (rest, cut) in zip(messages, cuts, strict=True):
            yield Prepared(_without_shouting(rest), had_markup, had_quoted_reply, cut)


def _sampled(texts: list[str]) -> Iterator[tuple[str, str]]:
    """Some of the texts, whatever their order, each with its message."""
    characters = 0
    for row in content_order(texts)[:_MOST_SAMPLED]:
        message = _message(texts[row])[0]
        yield texts[row], message
        if (characters := characters + len(message)) > _MOST_SAMPLED_CHARACTERS:
            return


def _message(text: str) -> tuple[str, bool, bool]:
    """The writer's own words, and whether markup and a quoted reply were cut from them."""
    text = text[:_MOST_CHARACTERS_OF_MARKUP]
    plain = without_markup(text)
    start = plain[:_MOST_CHARACTERS]
    own = without_quoted_replies(start)
    return own, plain != text, own != start


def _without_shouting(text: str) -> str:
    """Lines that are mostly capitals in lower case, since a cased encoder hardly knows them."""
    # Most texts have no capital past their first few letters, and counting is slow.
    if text[_LONGEST_ACRONYM:].islower():
        return text
    return "\n".join([line.lower() if _is_shouted(line) else line for line in text.split("\n")])


def _is_shouted(line: str) -> bool:
    capitals = sum(map(str.isupper, line))
    return capitals > _LONGEST_ACRONYM and 2 * capitals > sum(map(str.isalpha, line))
