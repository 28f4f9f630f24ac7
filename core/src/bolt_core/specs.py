"""Light descriptions that plugins return from their hooks.

A `target` is "module:attribute". It is imported only when the thing is used, so listing
what is installed never loads torch or scikit-learn.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from bolt_core.access import Access
from bolt_core.errors import BoltError, first_line
from bolt_core.settings import Settings

Task = Literal["ostc", "gcd"]
Output = Literal["class", "decision", "score"]
EVERY_OUTPUT: frozenset[Output] = frozenset({"class", "decision", "score"})


@dataclass(frozen=True, kw_only=True)
class Spec:
    name: str
    summary: str
    target: str | Callable[..., Any]
    citation: str = ""

    def load(self) -> Any:
        if not isinstance(self.target, str):
            return self.target
        try:
            return resolve_name(self.target)
        except (ImportError, AttributeError) as error:
            advice = _extra_with(error.name) or "Reinstall its plugin."
            raise BoltError(
                f"'{self.name}' cannot be loaded: {first_line(error)}. {advice}"
            ) from error


def _extra_with(module: str | None) -> str | None:
    """Advice on a missing library, if an installed plugin lists it under an extra."""
    from importlib.metadata import entry_points

    library = str(module).partition(".")[0]
    for plugin in entry_points(group="bolt"):
        for requirement in (plugin.dist and plugin.dist.requires) or ():
            if found := re.match(rf"{library}[^\w-].*extra == .([\w-]+)", requirement):
                return f"It needs the extra `{found[1]}`: pip install '.[{found[1]}]'"
    return None


@dataclass(frozen=True, kw_only=True)
class DatasetSpec(Spec):
    """`target(name, **options)` returns a `Dataset`.

    With `accepts`, the spec serves every name that the function approves, such as a path.
    `default` marks the dataset that a command uses when it is given none.
    """

    language: str = ""
    licence: str = ""
    accepts: Callable[[str], bool] | None = None
    default: bool = False


@dataclass(frozen=True, kw_only=True)
class EncoderSpec(Spec):
    """`target(name, settings, language)` returns an `Encoder`. `accepts` is as for datasets."""

    settings: type[Settings] = Settings
    accepts: Callable[[str], bool] | None = None


@dataclass(frozen=True, kw_only=True)
class MethodSpec(Spec):
    """`target` is a `Method` subclass.

    `encoder` is the default encoder, `gives` says which OSTC outputs mean something,
    `departures` lists where the method differs from its paper, and `default` marks the
    method that a bare `bolt run` uses for the task.
    """

    task: Task
    settings: type[Settings] = Settings
    access: frozenset[Access] = frozenset()
    encoder: str = "auto"
    gives: frozenset[Output] = EVERY_OUTPUT
    departures: tuple[str, ...] = ()
    default: bool = False


@dataclass(frozen=True, kw_only=True)
class MetricSpec(Spec):
    """`target(outcome)` returns a percentage, or None where the rows leave it undefined."""

    task: Task
    needs: frozenset[Output] = frozenset()
    higher_is_better: bool = True


@dataclass(frozen=True, kw_only=True)
class CommandSpec(Spec):
    """`target` is a function with Typer annotations."""


@dataclass(frozen=True)
class PresetSpec:
    """A grid file, which `bolt bench` runs by the file's name without `.toml`."""

    file: Path

    @property
    def name(self) -> str:
        return self.file.stem


@dataclass(frozen=True)
class Choice:
    """A method or an encoder by name, with the settings that the user gave."""

    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)
