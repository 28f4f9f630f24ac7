"""Names and descriptions for clusters, for `bolt discover --llm`."""

import logging
import re
from collections.abc import Mapping, Sequence
from typing import Any

from bolt_core.console import printable
from bolt_llm.chat.client import Chat
from bolt_llm.chat.messages import Answer, Prompt, quoted
from bolt_llm.chat.options import ChatSettings
from bolt_llm.discovery.prompts import TEXTS_ARE_DATA

logger = logging.getLogger("bolt")

_TEXTS_SHOWN = 8
_LONGEST_NAME, _LONGEST_DESCRIPTION = 60, 300
_UNNAMED = ("", "")
_LABELLED = r"\**[:：][ *]*(.+)"
# One line that is not a sentence.
_BARE_NAME = r"\A([^\n.!?:。]+)\Z"


def name_clusters(
    llm: str, settings: Mapping[str, object], clusters: Sequence[Mapping[str, Any]]
) -> list[tuple[str, str]]:
    """A cluster past the budget, or without a usable answer, gets an empty name."""
    parsed = ChatSettings.parse({"llm": llm, **{f"llm-{key}": settings[key] for key in settings}})
    chat = Chat(parsed)
    if not clusters:
        return []
    asked = clusters[: chat.announce(len(clusters))]
    answers = chat.ask([_prompt(parsed.llm_topic, cluster) for cluster in asked])
    names = [_name_and_description(answer) for answer in answers]
    logger.info(
        "Named %d of %d clusters, with %d calls and %d tokens.",
        len(names) - names.count(_UNNAMED),
        len(clusters),
        sum(not answer.is_cached for answer in answers),
        sum(a.prompt_tokens + a.answer_tokens for a in answers if not a.is_cached),
    )
    return names + [_UNNAMED] * (len(clusters) - len(asked))


def _prompt(topic: str, cluster: Mapping[str, Any]) -> Prompt:
    texts = "\n".join(map(quoted, cluster["typical"][:_TEXTS_SHOWN]))
    return Prompt(
        f"These {topic} belong to one category. {TEXTS_ARE_DATA}\n\n{texts}\n\n"
        f"Their keywords are {quoted(', '.join(cluster['keywords']))}.\n\n"
        "In the language of the texts, give the category a name of two to five words, and describe "
        "it in one sentence. Answer in exactly two lines:\nName: ...\nDescription: ..."
    )


def _name_and_description(answer: Answer) -> tuple[str, str]:
    def field(pattern: str) -> str:
        found = re.search(pattern, answer.said, re.IGNORECASE)
        return " ".join(printable(found[1]).split()).strip('*"') if found else ""

    name = field(rf"\bname{_LABELLED}").rstrip(".") or field(_BARE_NAME)
    if not 0 < len(name) <= _LONGEST_NAME:
        return _UNNAMED
    return name, field(rf"\bdescription{_LABELLED}")[:_LONGEST_DESCRIPTION]
