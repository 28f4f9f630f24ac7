"""What this plugin registers."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from bolt_core import MethodSpec, PresetSpec, hookimpl
from bolt_llm.discovery.specs import GUIDED
from bolt_llm.openset.specs import DETECTORS


@hookimpl
def register_methods() -> Iterator[MethodSpec]:
    yield from DETECTORS
    yield from GUIDED


@hookimpl
def register_presets() -> Iterator[PresetSpec]:
    return map(PresetSpec, Path(__file__).parent.glob("presets/*.toml"))


@hookimpl(optionalhook=True)
def name_clusters(
    llm: str, settings: Mapping[str, object], clusters: Sequence[Mapping[str, Any]]
) -> list[tuple[str, str]]:
    """The hook of bolt-workflow, which may not be installed."""
    from bolt_llm.discovery import naming

    return naming.name_clusters(llm, settings, clusters)
