"""Settings of the chat client. Light, so that listing methods imports no client library."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from bolt_core import BoltError, Settings, setting

#: The only place that a key is read from. Settings are recorded, so none of them holds one.
KEY_VARIABLE = "BOLT_LLM_KEY"


@dataclass(frozen=True)
class ChatSettings(Settings):
    llm: str | None = setting(
        None, "The language model to ask, by the endpoint's name for it or as a Hugging Face model."
    )
    llm_url: str | None = setting(
        None,
        "The address of an OpenAI-compatible endpoint. Without one, the model runs on this "
        "machine.",
    )
    llm_topic: str = setting(
        "texts", "What the prompt calls the texts, such as 'questions to a bank'."
    )
    llm_budget: int = setting(
        5_000,
        "The most questions to ask, after which the run goes on without answers. Cached ones "
        "count, so that the cache never changes a result.",
        at_least=1,
    )
    llm_concurrency: int = setting(
        16, "How many calls are made at once, or how many prompts a local batch holds.", at_least=1
    )
    llm_rate: float | None = setting(
        None, "The most calls to start in a minute, apart from retries.", above=0
    )
    llm_timeout: float = setting(60.0, "How many seconds to wait for an answer.", above=0)
    llm_retries: int = setting(
        5, "How many times to try again after a timeout or the HTTP status 429 or 5xx.", at_least=0
    )
    llm_max_tokens: int | None = setting(
        100,
        "The most tokens in an answer. Raise it for a model that reasons first. With none, the "
        "endpoint decides.",
        at_least=1,
    )
    llm_temperature: float | None = setting(
        0.0,
        "The sampling temperature. Set it to none for an endpoint that refuses one. A local "
        "model always takes the likeliest token.",
        at_least=0,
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
