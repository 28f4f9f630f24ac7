"""What the review server and the prediction server share. Both need the `serve` extra."""

from importlib.util import find_spec

from bolt_core.errors import BoltError


def require_extra(command: str) -> None:
    if not all(map(find_spec, ("fastapi", "uvicorn", "httptools", "prometheus_client"))):
        raise BoltError(
            f"`bolt {command}` needs FastAPI and uvicorn. "
            "In a BOLT checkout, run: pip install '.[serve]'"
        )
