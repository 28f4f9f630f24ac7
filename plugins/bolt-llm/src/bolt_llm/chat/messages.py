"""Prompts and answers. Users' text goes in as quoted data."""

import json
import re
from dataclasses import dataclass, replace

_MOST_CHARACTERS = 1_000
_THINK = r"(?:think|thinking|thought)[>\]]"
# Many chat templates write the opening tag themselves, so that a reply has only the closing one.
_REASONING = re.compile(rf"\A.*[<\[]/{_THINK}|[<\[]{_THINK}.*", re.DOTALL | re.IGNORECASE)
_QUOTATION = re.compile(r'"[^"]*(?:"|$)')


@dataclass(frozen=True)
class Prompt:
    """`choices` are the answers on offer. Without any, the answer is free text."""

    text: str
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Answer:
    """A model's reply. One that `is_cut_off` reached the limit on tokens before it ended."""

    text: str
    prompt_tokens: int = 0
    answer_tokens: int = 0
    is_cut_off: bool = False
    is_cached: bool = False

    @property
    def said(self) -> str:
        """The text without the model's reasoning. A reply that was cut off may be nothing else."""
        return "" if self.is_cut_off else _REASONING.sub("", self.text).strip()

    def repeated(self) -> "Answer":
        """The same answer, for which no call was made."""
        return replace(self, is_cached=True)

    def choice_among(self, choices: tuple[str, ...]) -> int | None:
        """The position of the one choice that it names. Naming none, or several, is no answer."""
        unquoted = _QUOTATION.sub(" ", self.said.strip('"'))
        named = set(re.findall(r"[\w-]+", unquoted.lower())) & set(choices)
        return choices.index(named.pop()) if len(named) == 1 else None


def quoted(text: str) -> str:
    """One line that cannot close its own quotation or spell a chat template's <|tokens|>."""
    text = text[:_MOST_CHARACTERS].encode(errors="replace").decode()
    return json.dumps(text, ensure_ascii=False).replace("<", r"\u003c")
