"""The hooks by which a plugin adds methods, encoders, datasets, metrics, presets and commands.

A plugin is a module that its package names in the entry-point group `bolt`. Mark each of its hooks
with `hookimpl`. A plugin can declare hooks of its own with `hookspec`.

A plugin that fails to load is named in one line, and the others keep working. So is one that sets
`BOLT_HOOK_API` to anything but 1. It is an error for two plugins to register the same name.

Example:
    >>> from bolt_core import MetricSpec, hookimpl, hookspec
    >>> @hookimpl
    ... def register_metrics():
    ...     yield MetricSpec(name="mine", task="ostc", summary="Mine.", target="my_plugin:mine")
    >>> @hookspec
    ... def register_stop_words():
    ...     "A hook that other plugins can implement."
"""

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

#: This decorator declares a hook that other plugins can implement.
hookspec = pluggy.HookspecMarker("bolt")
#: This decorator marks a plugin's function as its implementation of the hook of that name.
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
    """Return the `texts` without markup or boilerplate, so that their language can be told.

    The first plugin to answer is used.
    """
