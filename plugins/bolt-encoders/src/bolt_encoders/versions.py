"""The versions that go into cache keys."""

from functools import cache
from importlib.metadata import version


@cache
def stage_version(*libraries: str) -> dict[str, str]:
    """This package's version, and those of the libraries that shape a stage's output."""
    return {name: version(name) for name in ("bolt-encoders", *libraries)}
