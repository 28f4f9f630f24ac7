"""What this plugin registers."""

from collections.abc import Iterator

from bolt_core import MethodSpec, hookimpl
from bolt_llm.openset.specs import DETECTORS


@hookimpl
def register_methods() -> Iterator[MethodSpec]:
    yield from DETECTORS
