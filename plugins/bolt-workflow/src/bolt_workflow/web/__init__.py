"""What the local pages and the prediction server share. Serving needs the `serve` extra."""

from bolt_core import registry


def require_extra(command: str) -> None:
    modules = ("fastapi", "uvicorn", "httptools", "prometheus_client")
    registry.require_extra("serve", f"`bolt {command}`", *modules)
