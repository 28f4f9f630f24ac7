"""Typed, validated settings for methods and encoders."""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, field, fields
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, Self, TypeVar, Union, get_args, get_origin, get_type_hints

from bolt_core.access import Access
from bolt_core.errors import BoltError, unknown_name

T = TypeVar("T")

_BOUNDS: dict[str, Callable[[Any, Any], bool]] = {
    "at least": operator.ge,
    "above": operator.gt,
    "at most": operator.le,
    "below": operator.lt,
}
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_EXPECTED = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def setting(
    default: T,
    help: str,
    *,
    at_least: float | None = None,
    above: float | None = None,
    at_most: float | None = None,
    below: float | None = None,
) -> T:
    """Declare a field of a `Settings` class."""
    limits = zip(_BOUNDS, (at_least, above, at_most, below), strict=True)
    bounds = {words: limit for words, limit in limits if limit is not None}
    return field(default=default, metadata={"help": help, "bounds": bounds})


@dataclass(frozen=True)
class Settings:
    """Base of frozen dataclasses whose fields are bool, int, float, str, Literal or optional.

    Users spell the field `false_reject` as `false-reject`.
    """

    def __post_init__(self) -> None:
        hints = get_type_hints(type(self))
        for declared in fields(self):
            value = _validate(declared, hints[declared.name], getattr(self, declared.name))
            object.__setattr__(self, declared.name, value)

    @classmethod
    def parse(cls, values: Mapping[str, object]) -> Self:
        """Build settings from typed values, or from text as `--set` gives it."""
        names = {_public_name(declared.name): declared.name for declared in fields(cls)}
        for key in values:
            if _public_name(key) not in names:
                raise unknown_name("setting", key, names, "" if names else "There are none to set.")
        return cls(**{names[_public_name(key)]: value for key, value in values.items()})

    @classmethod
    def describe(cls) -> list[dict[str, Any]]:
        """The name, default and help of each setting."""
        return [
            {"name": _public_name(f.name), "default": f.default, "help": f.metadata.get("help", "")}
            for f in fields(cls)
        ]

    def as_dict(self) -> dict[str, Any]:
        return {_public_name(f.name): getattr(self, f.name) for f in fields(self)}

    def extra_access(self) -> frozenset[Access]:
        """Access that these values need on top of what the method always has."""
        return frozenset()


def _public_name(name: str) -> str:
    return name.replace("_", "-")


def _validate(declared: Field[Any], hint: Any, value: object) -> object:
    name = _public_name(declared.name)
    if get_origin(hint) in (Union, UnionType):
        if value is None or value == "none":
            return None
        (hint,) = (option for option in get_args(hint) if option is not NoneType)
    if get_origin(hint) is Literal:
        choices = {str(choice): choice for choice in get_args(hint)}
        if str(value) not in choices:
            raise unknown_name(name, str(value), choices)
        return choices[str(value)]
    try:
        converted = _convert(hint, value)
    except (KeyError, ValueError):
        raise BoltError(f"Setting '{name}' must be {_EXPECTED[hint]}, not '{value}'.") from None
    bounds = declared.metadata.get("bounds", {})
    if not all(_BOUNDS[words](converted, limit) for words, limit in bounds.items()):
        allowed = " and ".join(f"{words} {limit:g}" for words, limit in bounds.items())
        raise BoltError(f"Setting '{name}' must be {allowed}, not {value}.")
    return converted


def _convert(kind: type, value: Any) -> object:
    if kind is str:
        return str(value)
    if kind is bool:
        return _BOOLEANS[str(value).lower()]
    if isinstance(value, bool) or not isinstance(value, (str, Integral if kind is int else Real)):
        raise ValueError(value)
    number = kind(value)
    if not math.isfinite(number):
        raise ValueError(value)
    return number
