"""Asks an OpenAI-compatible endpoint."""

import logging
import os
from collections.abc import Callable, Sequence
from multiprocessing.pool import ThreadPool
from threading import Event, Lock
from time import monotonic
from typing import Any

import openai

from bolt_core.console import printable
from bolt_core.errors import BoltError, first_line
from bolt_llm.chat.connection import connect
from bolt_llm.chat.messages import Answer, Prompt
from bolt_llm.chat.options import KEY_VARIABLE, ChatSettings

logger = logging.getLogger("bolt")

_LONGEST_REASON = 200
_SHORTEST_SECRET = 8
_REFUSALS = (400, 403, 413, 422)


class Endpoint:
    """A model on a server, which is asked several prompts at a time."""

    def __init__(self, model: str, settings: ChatSettings) -> None:
        self._model, self._settings = model, settings
        self.identity = (model, settings.llm_url, settings.llm_temperature)
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise BoltError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
        self._client = connect(settings, self._key)
        self._limit_name = "max_tokens"
        self._turns, self._next_start = Lock(), 0.0

    def answer(self, prompts: Sequence[Prompt], keep: Callable[[Prompt, Answer], None]) -> None:
        """After a failure no call starts, and those in flight are still kept."""
        stopped = Event()

        def call(prompt: Prompt) -> None:
            if stopped.wait(self._seconds_to_turn()):
                return
            try:
                keep(prompt, self._ask(prompt))
            except BaseException:
                stopped.set()
                raise

        # Its threads are daemons, so Ctrl-C does not wait for calls that are to be tried again.
        with ThreadPool(self._settings.llm_concurrency) as pool:
            try:
                pool.map(call, prompts, chunksize=1)
            finally:
                stopped.set()

    def _seconds_to_turn(self) -> float:
        if self._settings.llm_rate is None:
            return 0
        with self._turns:
            now = monotonic()
            start = max(now, self._next_start)
            self._next_start = start + 60 / self._settings.llm_rate
        return start - now

    def _ask(self, prompt: Prompt) -> Answer:
        try:
            return self._unless_refused(prompt.text)
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            state = "Check" if self._key else "Put a key in"
            raise self._failure(f"status {error.status_code}", f"{state} {KEY_VARIABLE}.") from None
        except openai.APIError as error:
            raise self._failure(self._reason(error), "Its answers so far are cached.") from None
        except (AttributeError, IndexError, KeyError, TypeError, ValueError):
            advice = "Check the url, which usually ends in /v1."
            raise self._failure("its reply is not a chat completion", advice) from None

    def _unless_refused(self, text: str) -> Answer:
        """An empty answer, if the endpoint refuses this text and would answer another."""
        try:
            return self._complete(text)
        except openai.APIStatusError as error:
            if error.status_code not in _REFUSALS:
                raise
            # Most services have no code that tells their filter from a wrong setting.
            if error.code != "content_filter":
                self._complete("Answer with the number 1 only.")
            logger.warning("A question was refused, and goes unanswered: %s", self._reason(error))
            return Answer("")

    def _complete(self, text: str) -> Answer:
        settings, limit_name = self._settings, self._limit_name
        options: dict[str, Any] = {
            "temperature": settings.llm_temperature,
            limit_name: settings.llm_max_tokens,
        }
        try:
            reply = self._client.chat.completions.create(
                model=self._model,
                messages=[{"role": "user", "content": text}],
                **{name: value for name, value in options.items() if value is not None},
            )
        except openai.BadRequestError as error:
            # OpenAI's reasoning models ask for the newer name, which other services refuse.
            if limit_name != "max_tokens" or "max_completion_tokens" not in error.message:
                raise
            self._limit_name = "max_completion_tokens"
            return self._complete(text)
        choice = reply.choices[0]
        content = "" if choice.finish_reason == "content_filter" else choice.message.content or ""
        if not isinstance(content, str):
            content = "".join(part["text"] for part in content if part["type"] == "text")
        # A short key is a placeholder, which could be any word of an answer.
        if len(self._key) >= _SHORTEST_SECRET:
            content = content.replace(self._key, "***")
        prompt_tokens, answer_tokens = (
            int(getattr(reply.usage, f"{part}_tokens", 0) or 0) for part in ("prompt", "completion")
        )
        return Answer(content, prompt_tokens, answer_tokens, choice.finish_reason == "length")

    def _reason(self, error: openai.APIError) -> str:
        """The server's own words, without the key, which some servers repeat."""
        body = error.body.get("message", error.body) if isinstance(error.body, dict) else None
        words = str(body or first_line(error))
        if self._key:
            words = words.replace(repr(self._key)[1:-1], "***").replace(self._key, "***")
        status = f"status {error.status_code}, " if isinstance(error, openai.APIStatusError) else ""
        return status + " ".join(printable(words).split())[:_LONGEST_REASON].rstrip(".")

    def _failure(self, reason: str, advice: str) -> BoltError:
        return BoltError(f"{self._model} at {self._settings.llm_url} failed: {reason}.\n{advice}")
