"""What the review server and the prediction server share. Both need the `serve` extra."""

from bolt_core import registry


def require_extra(command: str) -> None:
    modules = ("fastapi", "uvicorn", "httptools", "prometheus_client")
    registry.require_extra("serve", f"`bolt {command}`", *modules)
