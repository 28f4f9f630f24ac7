"""Finds plugins and looks up what they registered."""

import logging
import tomllib
from fnmatch import fnmatchcase
from functools import cache
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any, get_args

import pluggy

from bolt_core import hookspecs
from bolt_core.errors import BoltError, first_line, unknown_name
from bolt_core.specs import (
    CommandSpec,
    DatasetSpec,
    EncoderSpec,
    MethodSpec,
    MetricSpec,
    PresetSpec,
    Task,
)

logger = logging.getLogger("bolt")


class Registry:
    """The plugins of one process. Pass `plugins` to use those instead of the installed ones."""

    def __init__(self, plugins: dict[str, object] | None = None) -> None:
        self.manager = pluggy.PluginManager("bolt")
        self.manager.add_hookspecs(hookspecs)
        self._specs: dict[str, list[Any]] = {}
        if plugins is None:
            self._add_installed()
        for name, plugin in (plugins or {}).items():
            self.add(name, plugin)

    def add(self, name: str, plugin: object) -> None:
        wanted = getattr(plugin, "BOLT_HOOK_API", hookspecs.HOOK_API)
        if wanted != hookspecs.HOOK_API:
            raise BoltError(f"it needs hook API {wanted} and this BOLT has {hookspecs.HOOK_API}")
        self.manager.register(plugin, name)
        self._specs.clear()

    def datasets(self) -> list[DatasetSpec]:
        return self._every("dataset")

    def encoders(self) -> list[EncoderSpec]:
        return self._every("encoder")

    def methods(self) -> list[MethodSpec]:
        return self._every("method")

    def commands(self) -> list[CommandSpec]:
        return self._every("command")

    def presets(self) -> list[PresetSpec]:
        return self._every("preset")

    def metrics(self, task: Task | None = None) -> list[MetricSpec]:
        return [spec for spec in self._every("metric") if task in (None, spec.task)]

    def dataset(self, name: str) -> DatasetSpec:
        return self._find("dataset", name)  # type: ignore[no-any-return]

    def encoder(self, name: str) -> EncoderSpec:
        return self._find("encoder", name)  # type: ignore[no-any-return]

    def method(self, name: str) -> MethodSpec:
        return self._find("method", name)  # type: ignore[no-any-return]

    def preset(self, name: str) -> PresetSpec:
        return self._find("preset", name)  # type: ignore[no-any-return]

    def default_dataset(self) -> str:
        for spec in self.datasets():
            if spec.default:
                return spec.name
        raise BoltError(f"No dataset is the default, so give one. {install_advice('datasets')}")

    def default_methods(self) -> list[MethodSpec]:
        defaults = [spec for spec in self.methods() if spec.default]
        if not defaults:
            raise BoltError(f"No task is installed. {install_advice(*get_args(Task))}")
        return sorted(defaults, key=lambda spec: spec.task != "ostc")

    def missing(self, kind: str, name: str, choices: list[str]) -> BoltError:
        """The error for a name that no plugin registered."""
        for distribution, patterns in distributions().items():
            provides = any(fnmatchcase(name, pattern) for pattern in patterns.get(kind, ()))
            if provides and not self.manager.has_plugin(distribution):
                return BoltError(
                    f"The {kind} '{name}' needs {distribution}, which is not installed. "
                    + install_advice(distribution.removeprefix("bolt-"))
                )
        helps = {"command": "bolt --help", "preset": "bolt bench --help"}
        listing = helps.get(kind, f"bolt list {kind}s")
        return unknown_name(kind, name, choices, f"See `{listing}`.")

    def _add_installed(self) -> None:
        for entry in sorted(entry_points(group="bolt"), key=lambda entry: entry.name):
            try:
                self.add(entry.name, entry.load())
            except Exception as error:
                logger.warning("Plugin %s failed to load: %s", entry.name, first_line(error))

    def _find(self, kind: str, name: str) -> Any:
        specs = self._every(kind)
        named = [spec for spec in specs if not getattr(spec, "accepts", None)]
        for spec in named:
            if spec.name == name:
                return spec
        for spec in specs:
            if spec not in named and spec.accepts(name):
                return spec
        raise self.missing(kind, name, [spec.name for spec in named])

    def _every(self, kind: str) -> list[Any]:
        if kind not in self._specs:
            self._specs[kind] = self._collect(kind)
        return list(self._specs[kind])

    def _collect(self, kind: str) -> list[Any]:
        claimed: dict[tuple[str, str], tuple[str, Any]] = {}
        # Implementations are called one by one, so that a faulty one loses only its own specs.
        for hook in getattr(self.manager.hook, f"register_{kind}s").get_hookimpls():
            try:
                offered = [(spec.name, spec) for spec in hook.function()]
            except Exception as error:
                logger.warning("Plugin %s failed to load: %s", hook.plugin_name, first_line(error))
                continue
            for name, spec in offered:
                key = (spec.task if kind == "metric" else "", name)
                if key in claimed:
                    raise BoltError(
                        f"Plugins {claimed[key][0]} and {hook.plugin_name} both register the "
                        f"{kind} '{name}'. Uninstall one of them."
                    )
                claimed[key] = (hook.plugin_name, spec)
        return [spec for _, spec in claimed.values()]


def distributions() -> dict[str, dict[str, list[str]]]:
    """BOLT's own distributions, installed or not, with the names that each registers, by kind."""
    return tomllib.loads(Path(__file__).with_name("distributions.toml").read_text("utf-8"))


def install_advice(*extras: str) -> str:
    return f"In a BOLT checkout, run: pip install '.[{','.join(extras)}]'"


def require_extra(extra: str, user: str, *modules: str) -> None:
    """Refuse `user`, a feature, unless the modules that `extra` brings are installed."""
    if not all(map(find_spec, modules)):
        raise BoltError(f"{user} needs the extra `{extra}`. {install_advice(extra)}")


@cache
def installed() -> Registry:
    """The registry of installed plugins, loaded once."""
    return Registry()
