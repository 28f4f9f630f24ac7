"""Puts a method's questions to the LLM within its budget, or replays a recorded run's."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from bolt_core import BoltError
from bolt_llm.chat.client import Chat
from bolt_llm.chat.messages import Answer, Prompt
from bolt_llm.discovery.options import GuidedSettings
from bolt_llm.discovery.transcript import (
    ABSTAINED,
    UNPARSABLE,
    Exchange,
    Question,
    Recording,
    Transcript,
    read_recording,
)

logger = logging.getLogger("bolt")

# After this many answers without a usable one, a run stops paying for more.
_HOPELESS = 10


class Adviser:
    """`subject` names the run, among the transcripts that a file may hold."""

    transcript: Transcript

    def __init__(self, settings: GuidedSettings, subject: str, rows: int) -> None:
        self._settings, self._subject = settings, subject
        self._source = (
            read_recording(Path(settings.replay).expanduser(), subject, rows)
            if settings.replay
            else Chat(settings)
        )

    def plan(self, questions: int, options: int) -> None:
        source = self._source
        if isinstance(source, Chat):
            self.transcript = Transcript(source.announce(questions), options)
            return
        recorded = [question for exchanges in source.rounds for question, _ in exchanges]
        if any(len(question.options) != options for question in recorded):
            raise BoltError(f"{self._settings.replay} was recorded with another number of classes.")
        self.transcript = Transcript(len(recorded), options)

    def consult(
        self, questions: Sequence[Question], prompt_for: Callable[[Question], Prompt]
    ) -> list[tuple[int, int]]:
        """One round: each row that got an answer, with the row that was chosen for it."""
        if isinstance(self._source, Recording):
            exchanges = self._replay(self._source)
        else:
            exchanges = self._ask(self._source, questions, prompt_for)
        return [(asked.row, asked.options[choice]) for asked, choice in exchanges if choice >= 0]

    def conclude(self) -> dict[str, Any]:
        """The details that a result records."""
        self._require_an_answer(among=1)
        source = self._source
        model = source.model if isinstance(source, Recording) else str(self._settings.llm)
        return self.transcript.details(model, self._subject)

    def _ask(
        self, chat: Chat, questions: Sequence[Question], prompt_for: Callable[[Question], Prompt]
    ) -> list[Exchange]:
        transcript = self.transcript
        asked = questions[: transcript.room]
        if unasked := len(questions) - len(asked):
            logger.warning("The LLM's budget is spent, so %d questions go unasked.", unasked)
        prompts = [prompt_for(question) for question in asked]
        answers = chat.ask(prompts)
        exchanges = list(zip(asked, map(_choice, asked, prompts, answers), strict=True))
        transcript.add_round(exchanges, answers, unasked)
        self._require_an_answer(among=_HOPELESS)
        return exchanges

    def _require_an_answer(self, among: int) -> None:
        """Without one, the run would be the method without its LLM, under the method's name."""
        if (count := len(self.transcript)) == self.transcript.unparsable >= among:
            raise BoltError(
                f"None of {self._settings.llm}'s {count} answers was one of the choices. "
                "Use a stronger model, or for one that reasons, raise llm-max-tokens."
            )

    def _replay(self, recording: Recording) -> list[Exchange]:
        """The recorded questions replace this run's own, which differ on other hardware."""
        if self.transcript.rounds == len(recording.rounds):
            raise BoltError(
                f"The transcript ends after round {len(recording.rounds)}, and this run goes on. "
                "Use the recorded settings, or lower discovery-epochs."
            )
        exchanges = recording.rounds[self.transcript.rounds]
        self.transcript.add_round(exchanges)
        return exchanges


def _choice(question: Question, prompt: Prompt, answer: Answer) -> int:
    position = answer.choice_among(prompt.choices)
    if position is None:
        return UNPARSABLE
    return position if position < len(question.options) else ABSTAINED
