"""A run's questions and answers as row numbers, so that a result keeps them without any text.

A result's `details` count the `llm-questions`, the `llm-calls` among them that were not cached, the
`llm-prompt-tokens` and `llm-answer-tokens`, the `llm-unparsable` answers, and the questions that
were `llm-over-budget`. Its `llm-transcript` has lines of `row choice option...` for each round, and
holds no text. Rows and options are row numbers, with labelled rows first. The choice is an option's
position from 0, or -1 for none of them, or -2 for an unusable answer.

`--set replay=FILE.jsonl` takes the questions and answers from the first result in that file with
the same method, encoder, seed and rows, and needs no model or key. On the same CPU, it repeats the
run exactly. On other hardware the score may differ, and a run that outlasts the transcript fails.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bolt_core import BoltError
from bolt_core.errors import first_line
from bolt_llm.chat.messages import Answer

TRANSCRIPT_FORMAT = 1
#: In place of the position of the chosen option.
ABSTAINED, UNPARSABLE = -1, -2
_UNUSED = -1


class Question(NamedTuple):
    """Which of the rows `options` goes with `row`?"""

    row: int
    options: tuple[int, ...]


Exchange = tuple[Question, int]


class Transcript:
    """Kept in `arrays` of a fixed size, which a checkpoint can hold."""

    def __init__(self, capacity: int, options: int) -> None:
        # A line is: round, row, choice, options.
        self._lines = np.full((capacity, 3 + options), _UNUSED)
        self._costs = np.zeros((capacity, 3), dtype=np.int64)
        self._rounds, self._over_budget = np.zeros((2, 1), dtype=np.int64)
        self.arrays = (self._lines, self._costs, self._rounds, self._over_budget)

    def __len__(self) -> int:
        return int((self._lines[:, 0] != _UNUSED).sum())

    @property
    def rounds(self) -> int:
        return int(self._rounds[0])

    @property
    def room(self) -> int:
        return len(self._lines) - len(self)

    @property
    def unparsable(self) -> int:
        return int((self._lines[:, 2] == UNPARSABLE).sum())

    def add_round(
        self, exchanges: Sequence[Exchange], answers: Sequence[Answer] = (), unasked: int = 0
    ) -> None:
        start = len(self)
        for line, (question, choice) in enumerate(exchanges, start):
            self._lines[line] = self.rounds, question.row, choice, *question.options
        for line, answer in enumerate(answers, start):
            self._costs[line] = not answer.is_cached, answer.prompt_tokens, answer.answer_tokens
        self._rounds += 1
        self._over_budget += unasked

    def details(self, model: str, subject: str) -> dict[str, Any]:
        """For a result. Tokens are those of every question, whether it was sent or cached."""
        calls, prompt_tokens, answer_tokens = self._costs.sum(axis=0).tolist()
        rounds = [self._lines[self._lines[:, 0] == n, 1:].tolist() for n in range(self.rounds)]
        return {
            "llm": model,
            "llm-questions": len(self),
            "llm-calls": calls,
            "llm-prompt-tokens": prompt_tokens,
            "llm-answer-tokens": answer_tokens,
            "llm-unparsable": self.unparsable,
            "llm-over-budget": int(self._over_budget[0]),
            "llm-transcript": {
                "format": TRANSCRIPT_FORMAT,
                "subject": subject,
                "rounds": [",".join(" ".join(map(str, line)) for line in r) for r in rounds],
            },
        }


class Recording(NamedTuple):
    model: str
    rounds: list[list[Exchange]]


def read_recording(path: Path, subject: str, rows: int) -> Recording:
    """The transcript about `subject`, from a result as JSON or from results as JSON Lines."""
    try:
        for record in _records(path.read_text(encoding="utf-8-sig")):
            details = record.get("details", {})
            transcript = details.get("llm-transcript", {})
            if transcript.get("format", 0) > TRANSCRIPT_FORMAT:
                raise ValueError("it is from a newer BOLT")
            if transcript.get("subject") == subject:
                rounds = [
                    [_exchange(line, rows) for line in lines.split(",") if line]
                    for lines in transcript["rounds"]
                ]
                return Recording(str(details["llm"]), rounds)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise BoltError(f"Cannot replay {path}: {first_line(error)}.") from None
    raise BoltError(
        f"{path} has no transcript of this run. Method, encoder, seed and rows must match."
    )


def _records(text: str) -> list[Any]:
    try:
        return [json.loads(text)]
    except ValueError:
        return [json.loads(line) for line in text.splitlines() if line.strip()]


def _exchange(line: str, rows: int) -> Exchange:
    row, choice, *options = map(int, line.split())
    if not (UNPARSABLE <= choice < len(options) and all(0 <= n < rows for n in (row, *options))):
        raise ValueError("its transcript is damaged")
    return Question(row, tuple(options)), choice
