"""The chat client: a model, its cache, and the notice of what will be asked."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from bolt_core import BoltError
from bolt_core.progress import progress
from bolt_llm.chat.answer_cache import AnswerCache
from bolt_llm.chat.messages import Answer, Prompt
from bolt_llm.chat.options import ChatSettings

if TYPE_CHECKING:
    from bolt_llm.chat.endpoint import Endpoint
    from bolt_llm.chat.local import LocalModel

logger = logging.getLogger("bolt")


class Chat:
    """Making one checks the settings, and sends nothing."""

    def __init__(self, settings: ChatSettings) -> None:
        if not settings.llm:
            raise BoltError(
                "This needs an LLM, and none is a default. Name one with --set llm=MODEL, "
                "and add --set llm-url=URL unless transformers is to run it here."
            )
        self._name, self._settings = settings.llm, settings
        self._model = _open_model(settings.llm, settings)
        self._cache = AnswerCache(self._model.identity, settings.llm_max_tokens)

    def announce(self, planned: int) -> int:
        """Show how many questions are to come, and return how many the budget allows."""
        settings = self._settings
        place = f"at {settings.llm_url}" if settings.llm_url else "on this machine"
        logger.info(
            "Planning at most %d questions to %s %s. The budget is %d.",
            *(planned, self._name, place, settings.llm_budget),
        )
        return min(planned, settings.llm_budget)

    def ask(self, prompts: Sequence[Prompt]) -> list[Answer]:
        """Every prompt's answer, or an error. Equal prompts are sent once."""
        distinct = list(dict.fromkeys(prompts))
        answers = self._cache.get(distinct)
        if missing := [prompt for prompt in distinct if prompt not in answers]:
            with progress(f"Asking {self._name}", len(missing)) as advance:

                def keep(prompt: Prompt, answer: Answer) -> None:
                    answers[prompt] = answer
                    # An empty answer may be a passing fault, so the next run asks again.
                    if answer.text.strip() or answer.is_cut_off:
                        self._cache.put(prompt, answer)
                    advance(1)

                self._model.answer(missing, keep)
        if cut_off := sum(answer.is_cut_off for answer in answers.values()):
            logger.warning("%d answers were cut off, and go unused. Raise max-tokens.", cut_off)
        first_places = {prompt: place for place, prompt in reversed(list(enumerate(prompts)))}
        return [
            answers[prompt] if first_places[prompt] == place else answers[prompt].repeated()
            for place, prompt in enumerate(prompts)
        ]


def _open_model(name: str, settings: ChatSettings) -> "Endpoint | LocalModel":
    # Each takes seconds to import, and a run needs only one.
    if settings.llm_url:
        from bolt_llm.chat.endpoint import Endpoint

        return Endpoint(name, settings)
    from bolt_llm.chat.local import LocalModel

    return LocalModel(name, settings)
