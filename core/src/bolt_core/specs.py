"""The light descriptions, called specs, that plugins return from their hooks."""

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
    """The fields that the specs of methods, encoders, datasets, metrics and commands share.

    Args:
        name: The name by which users choose it.
        summary: A sentence that says what it is.
        target: The class or function that implements it, or its place as "module:attribute". A
            place is imported only when it is used, which keeps `bolt list` quick.
        citation: The paper or the people to credit.

    Example:
        >>> from bolt_core.specs import Spec
        >>> Spec(name="root", summary="The square root.", target="math:sqrt").load()(9)
        3.0
    """

    name: str
    summary: str
    target: str | Callable[..., Any]
    citation: str = ""

    def load(self) -> Any:
        """Import and return the target."""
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
    """The description of a dataset. Its target takes a name, and returns a `Dataset`.

    Args:
        language: An ISO 639-1 code, or "mul" for several languages.
        licence: The terms under which its makers share it.
        accepts: A function that approves other names, such as paths, for this spec to serve. The
            target then also takes the options of `load_dataset`.
        default: Whether commands use this dataset when they are given none.

    Example:
        >>> from bolt_core import DatasetSpec
        >>> spec = DatasetSpec(name="shop", summary="A shop's mail.", target="my_plugin:load_shop")
    """

    language: str = ""
    licence: str = ""
    accepts: Callable[[str], bool] | None = None
    default: bool = False


@dataclass(frozen=True, kw_only=True)
class EncoderSpec(Spec):
    """The description of an encoder. Its target is a subclass of `Encoder`.

    Args:
        settings: The encoder's `Settings` class.
        accepts: A function that approves other names, such as paths, for this spec to serve.

    Example:
        >>> from bolt_core import EncoderSpec
        >>> spec = EncoderSpec(name="counts", summary="Word counts.", target="my_plugin:Counts")
    """

    settings: type[Settings] = Settings
    accepts: Callable[[str], bool] | None = None


@dataclass(frozen=True, kw_only=True)
class MethodSpec(Spec):
    """The description of a method. Its target is a subclass of `OstcMethod` or `GcdMethod`.

    Args:
        task: "ostc" or "gcd".
        settings: The method's `Settings` class.
        access: Each `Access` that the method needs.
        encoder: The name of its default encoder.
        gives: Which of an OSTC method's outputs mean something: "class", "decision" and "score".
            Metrics that need another are left out.
        departures: A sentence for each way in which the method differs from its paper.
        default: Whether `bolt run` uses this method for the task when it is given none.

    Example:
        >>> from bolt_core import MethodSpec
        >>> spec = MethodSpec(name="mine", summary="Mine.", task="ostc", target="my_plugin:Mine")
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
    """The description of a metric.

    Its target takes an `Outcome`, and returns a percentage, or None if the rows leave the metric
    undefined.

    Args:
        task: "ostc" or "gcd".
        needs: Which of an OSTC method's outputs it reads: "class", "decision" and "score".
        higher_is_better: Whether a report ranks higher values first.

    Example:
        >>> from bolt_core import MetricSpec
        >>> def rejected(outcome):
        ...     return 100 * outcome.prediction.is_unknown.mean()
        >>> spec = MetricSpec(name="rejected", summary="", task="ostc", target=rejected)
    """

    task: Task
    needs: frozenset[Output] = frozenset()
    higher_is_better: bool = True


@dataclass(frozen=True, kw_only=True)
class CommandSpec(Spec):
    """The description of a subcommand of `bolt`. Its target is a function with Typer annotations.

    Example:
        >>> from bolt_core import CommandSpec
        >>> spec = CommandSpec(name="hello", summary="Say hello.", target="my_plugin:hello")
    """


@dataclass(frozen=True)
class PresetSpec:
    """A grid file that a plugin ships, which `bolt bench` and other grids' `extends` can name.

    Args:
        file: The path of the TOML file. Its name without `.toml` is the preset's name.

    Example:
        >>> from pathlib import Path
        >>> from bolt_core import PresetSpec
        >>> PresetSpec(Path("presets/my-paper.toml")).name
        'my-paper'
    """

    file: Path

    @property
    def name(self) -> str:
        return self.file.stem


@dataclass(frozen=True)
class Choice:
    """A method or an encoder by name, with the settings that the user gave."""

    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)
