"""An OpenAI client that shows texts and keys to the named endpoint alone.

The key is read only from `BOLT_LLM_KEY`, and nothing in an `OPENAI_*` variable is sent. It is
masked in errors, and in answers too if it has eight characters or more. An address that holds a
password or a query is refused, because settings are recorded. `HTTPS_PROXY` is used for an `https`
address on another machine, but an `http` address and `localhost` are always reached directly.
"""

from typing import Any
from urllib.parse import urlsplit

import openai

from bolt_core.errors import BoltError, first_line
from bolt_llm.chat.options import ChatSettings

# Quotas are counted by the minute. Five of these waits outlast one, and the library's own do not.
_SECONDS_AFTER_429 = 15
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


class _Client(openai.OpenAI):
    @property
    def default_headers(self) -> dict[str, Any]:
        """The library would add what OPENAI_* variables hold, which is meant for OpenAI."""
        return {
            "Accept": "application/json",
            "Authorization": f"Bearer {self.api_key}",
            "Content-Type": "application/json",
            "User-Agent": self.user_agent,
        }


def connect(settings: ChatSettings, key: str) -> openai.OpenAI:
    """A client that retries a 429, a 5xx or a timeout, after the wait that the server asks for."""
    try:
        http_client = openai.DefaultHttpxClient(
            follow_redirects=False,
            # A proxy can read plain HTTP, while it only tunnels HTTPS.
            trust_env=urlsplit(str(settings.llm_url)).scheme == "https",
            mounts={f"all://{host}": None for host in _LOOPBACK},
            event_hooks={"response": [_suggest_a_wait]},
        )
    except (ImportError, OSError, ValueError) as error:
        raise BoltError(
            f"Check your proxy and certificate variables: {first_line(error)}"
        ) from None
    return _Client(
        base_url=settings.llm_url,
        api_key=key or "none",
        timeout=settings.llm_timeout,
        max_retries=settings.llm_retries,
        http_client=http_client,
    )


def _suggest_a_wait(response: Any) -> None:
    if response.status_code == 429:
        response.headers.setdefault("Retry-After", str(_SECONDS_AFTER_429))
