"""Settings of the chat client. Light, so that listing methods imports no client library."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from bolt_core import BoltError, Settings, setting

#: The only place that a key is read from. Settings are recorded, so none of them holds one.
KEY_VARIABLE = "BOLT_LLM_KEY"


@dataclass(frozen=True)
class ChatSettings(Settings):
    llm: str | None = setting(None, "The model: the endpoint's name for it, or a local one.")
    llm_url: str | None = setting(
        None, "An OpenAI-compatible endpoint. Without one, transformers runs the model here."
    )
    llm_topic: str = setting("texts", "What the texts are, such as 'questions to a bank'.")
    llm_budget: int = setting(5_000, "The most questions, cached ones included.", at_least=1)
    llm_concurrency: int = setting(16, "Calls in flight, or prompts in a local batch.", at_least=1)
    llm_rate: float | None = setting(None, "The most calls started in a minute.", above=0)
    llm_timeout: float = setting(60.0, "Seconds to wait for an answer.", above=0)
    llm_retries: int = setting(5, "Further tries after a 429, a 5xx or a timeout.", at_least=0)
    llm_max_tokens: int | None = setting(
        100, "The longest answer; none leaves it to the endpoint.", at_least=1
    )
    llm_temperature: float | None = setting(
        0.0, "Sent to an endpoint; none leaves it out. A local model is greedy.", at_least=0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.llm_url is not None:
            _check_url(self.llm_url)


def _check_url(url: str) -> None:
    # The messages leave the address out, since it may hold a key.
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or not url.isprintable():
        raise BoltError("The LLM's url must look like http://localhost:8000/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise BoltError(
            "The LLM's url is recorded, so it may hold no password or query. "
            f"Put the key in {KEY_VARIABLE}."
        )
