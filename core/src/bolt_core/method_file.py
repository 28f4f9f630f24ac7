"""Loads a method or an encoder from a Python file that is not in a package.

`-m file.py:Class` runs a subclass of `OstcMethod` or `GcdMethod`, and `-e file.py:Class` a subclass
of `Encoder`. You can leave out the class's name if the file has only one of that kind. The optional
class attributes `access`, `gives` and `default_encoder` stand in for the fields of a `MethodSpec`.
A GCD method has `unlabelled` and `class-count` access unless it says otherwise. Loading a model
never runs a file, so a method or an encoder must be packaged before `bolt fit` can save it.
"""

import linecache
import sys
from dataclasses import dataclass
from functools import cache
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any, Self, get_args

from bolt_core.access import Access
from bolt_core.digest import content_key
from bolt_core.encoder import Encoder
from bolt_core.errors import BoltError, raised_at, unknown_name
from bolt_core.method import GcdMethod, OstcMethod
from bolt_core.settings import Settings
from bolt_core.specs import EVERY_OUTPUT, EncoderSpec, MethodSpec

_USUAL_ACCESS = {"ostc": (), "gcd": (Access.UNLABELLED, Access.CLASS_COUNT)}


@dataclass(frozen=True)
class _SourceFile:
    """It holds the file's text, so a worker on another machine needs no copy."""

    path: Path
    class_name: str
    source: str

    @classmethod
    def named(cls, name: str) -> Self | None:
        """The file that `name` points to, or None for the name of something registered."""
        location, class_name = (name, "") if name.endswith(".py") else name.rpartition(":")[::2]
        path = Path(location).expanduser()
        if path.suffix != ".py":
            return None
        if not path.is_file():
            raise BoltError(f"There is no file {path}.")
        try:
            return cls(path.resolve(), class_name, decode_source(path.read_bytes()))
        except (SyntaxError, UnicodeError):
            raise BoltError(f"{path} is not Python source in UTF-8.") from None

    def _find_class(self, kind: str, *bases: type) -> Any:
        module = _execute(self.path, self.source)
        classes: dict[str, Any] = {
            name: value
            for name, value in vars(module).items()
            if isinstance(value, type)
            and issubclass(value, bases)
            and value.__module__ == module.__name__
        }
        if not classes:
            wanted = " or ".join(base.__name__ for base in bases)
            raise BoltError(f"{self.path.name} defines no subclass of {wanted}.")
        name = self.class_name or next(iter(classes))
        if not self.class_name and len(classes) > 1:
            raise BoltError(f"Name a class, as in {self.path.name}:{name}.")
        if name not in classes:
            raise unknown_name(f"{kind} class", name, classes)
        if lacking := " and ".join(sorted(classes[name].__abstractmethods__)):
            raise BoltError(f"{name} in {self.path.name} has to define {lacking}.")
        return classes[name]

    def _description(self, found: type) -> dict[str, Any]:
        return {
            "name": f"{self.path.name}:{found.__name__}",
            "summary": (found.__doc__ or "").strip().partition("\n")[0],
            "target": found,
            "settings": _settings_of(found),
        }


class MethodFile(_SourceFile):
    def spec(self) -> MethodSpec:
        """Optional class attributes `access`, `gives` and `default_encoder` fill in the spec."""
        method = self._find_class("method", OstcMethod, GcdMethod)
        task: Any = "ostc" if issubclass(method, OstcMethod) else "gcd"
        access = frozenset(getattr(method, "access", _USUAL_ACCESS[task]))
        gives = frozenset(getattr(method, "gives", EVERY_OUTPUT))
        for what, given, known in (("access", access, Access), ("output", gives, EVERY_OUTPUT)):
            if mistyped := given.difference(known):
                raise unknown_name(what, str(min(mistyped)), sorted(map(str, known)))
        return MethodSpec(
            **self._description(method),
            task=task,
            access=access,
            gives=gives,
            encoder=getattr(method, "default_encoder", "auto"),
        )


class EncoderFile(_SourceFile):
    def spec(self) -> EncoderSpec:
        encoder = self._find_class("encoder", Encoder)
        return EncoderSpec(**self._description(encoder))


@cache
def _execute(path: Path, source: str) -> ModuleType:
    module = ModuleType(f"_method_file_{content_key(str(path), source)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    # Tracebacks and fingerprints read this text, even where the file is absent or has changed.
    linecache.cache[str(path)] = (len(source), None, source.splitlines(keepends=True), str(path))
    # Last, so that a file beside it never hides an installed package.
    sys.path.append(str(path.parent))
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        raise BoltError(f"{path.name} failed to load: {raised_at(error)}") from error
    return module


def _settings_of(owner: type) -> type[Settings]:
    """The `S` of `class Mine(OstcMethod[S])`."""
    for ancestor in owner.__mro__:
        for base in vars(ancestor).get("__orig_bases__", ()):
            for argument in get_args(base):
                if isinstance(argument, type) and issubclass(argument, Settings):
                    return argument
    return Settings
