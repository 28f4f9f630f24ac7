"""The hooks of the entry-point group `bolt`."""

from collections.abc import Iterable, Sequence

import pluggy

from bolt_core.specs import (
    CommandSpec,
    DatasetSpec,
    EncoderSpec,
    MethodSpec,
    MetricSpec,
    PresetSpec,
)

#: A plugin module may set `BOLT_HOOK_API`; it is refused if that differs from this.
HOOK_API = 1

hookspec = pluggy.HookspecMarker("bolt")
hookimpl = pluggy.HookimplMarker("bolt")


@hookspec
def register_datasets() -> Iterable[DatasetSpec]:
    """Describe the datasets that this plugin can load."""
    return ()


@hookspec
def register_encoders() -> Iterable[EncoderSpec]:
    """Describe the encoders that this plugin provides."""
    return ()


@hookspec
def register_methods() -> Iterable[MethodSpec]:
    """Describe the methods that this plugin provides."""
    return ()


@hookspec
def register_metrics() -> Iterable[MetricSpec]:
    """Describe the metrics that this plugin provides. Names are unique within a task."""
    return ()


@hookspec
def register_presets() -> Iterable[PresetSpec]:
    """Name the grid files that this plugin ships for `bolt bench`."""
    return ()


@hookspec
def register_commands() -> Iterable[CommandSpec]:
    """Describe the subcommands that this plugin adds to `bolt`."""
    return ()


@hookspec(firstresult=True)
def prepare_texts(texts: Sequence[str]) -> list[str] | None:
    """Give what people wrote in each text, without markup or boilerplate, to tell its language."""
