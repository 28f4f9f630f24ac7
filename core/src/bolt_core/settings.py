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
    """Declare a field of a `Settings` class.

    Args:
        default: The value that it has unless the user sets another.
        help: A sentence that says what it does, which `bolt list` shows.
        at_least, above, at_most, below: The bounds that a number must keep to.

    Returns:
        The field, to be assigned in the body of the dataclass.

    Example:
        >>> from dataclasses import dataclass
        >>> from bolt_core import Settings, setting
        >>> @dataclass(frozen=True)
        ... class MySettings(Settings):
        ...     top_k: int = setting(5, "How many neighbours vote.", at_least=1)
        >>> MySettings.parse({"top-k": "3"})
        MySettings(top_k=3)
    """
    limits = zip(_BOUNDS, (at_least, above, at_most, below), strict=True)
    bounds = {words: limit for words, limit in limits if limit is not None}
    return field(default=default, metadata={"help": help, "bounds": bounds})


@dataclass(frozen=True)
class Settings:
    """The base class for the typed, validated settings of a method or an encoder.

    A subclass is a frozen dataclass whose fields come from `setting`. A field may be a bool, int,
    float, str or `Literal`, and may be optional. Users spell the field `false_reject` as
    `false-reject`, and None as `none`.

    Example:
        >>> from bolt_core import Settings
        >>> from bolt_encoders.options import TfidfSettings
        >>> issubclass(TfidfSettings, Settings), TfidfSettings(dimensions=64).as_dict()
        (True, {'dimensions': 64})
    """

    def __post_init__(self) -> None:
        hints = get_type_hints(type(self))
        for declared in fields(self):
            value = _validate(declared, hints[declared.name], getattr(self, declared.name))
            object.__setattr__(self, declared.name, value)

    @classmethod
    def parse(cls, values: Mapping[str, object]) -> Self:
        """Build settings from `values`, which may be typed, or be text as `--set` gives it."""
        names = {_public_name(declared.name): declared.name for declared in fields(cls)}
        for key in values:
            if _public_name(key) not in names:
                raise unknown_name("setting", key, names, "" if names else "There are none to set.")
        return cls(**{names[_public_name(key)]: value for key, value in values.items()})

    @classmethod
    def describe(cls) -> list[dict[str, Any]]:
        """Return the name, default and help of each setting."""
        return [
            {"name": _public_name(f.name), "default": f.default, "help": f.metadata.get("help", "")}
            for f in fields(cls)
        ]

    def as_dict(self) -> dict[str, Any]:
        """Return each setting's value, under the name that users spell it with."""
        return {_public_name(f.name): getattr(self, f.name) for f in fields(self)}

    def extra_access(self) -> frozenset[Access]:
        """Return the access that these values need, beyond what the method always has."""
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
