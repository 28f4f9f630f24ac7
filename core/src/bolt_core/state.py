"""Saves learned attributes as JSON and safetensors.

Types come from the class's annotations and never from the files, so loading runs no code.
An attribute may be an array, a JSON value, or a dataclass, list or dict of those. One that has
a default keeps it where the files lack it, which lets a method learn more in a later version.
"""

import json
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
from safetensors.numpy import load_file
from safetensors.numpy import save as serialise

from bolt_core.errors import BoltError

_ARRAY = "$array"


def save(owner: object, stem: Path, **facts: object) -> None:
    """Write `owner`'s annotated attributes that end in `_` to `stem`.json and .safetensors.

    `facts` are JSON values that are stored beside them, for a later migration to read.
    """
    learned = _learned(owner)
    if not learned:
        return
    if not all(hasattr(owner, name) for name in learned):
        raise BoltError(f"{type(owner).__name__} has not been fitted, so there is nothing to save.")
    arrays: dict[str, Any] = {}
    tree = {name: _flatten(getattr(owner, name), name, arrays) for name in learned}
    stem.with_suffix(".json").write_text(json.dumps(facts | tree), encoding="utf-8")
    stem.with_suffix(".safetensors").write_bytes(serialise(arrays))


def load(
    owner: object, stem: Path, migrate: Callable[[dict[str, Any]], None] = lambda _: None
) -> None:
    """Read what `save` wrote. `migrate` may change the stored attributes first."""
    learned = _learned(owner)
    if not learned:
        return
    arrays = load_file(stem.with_suffix(".safetensors"))
    tree = json.loads(
        stem.with_suffix(".json").read_bytes(),
        object_hook=lambda node: arrays[node[_ARRAY]] if _ARRAY in node else node,
    )
    migrate(tree)
    for name, hint in learned.items():
        if name in tree or not hasattr(type(owner), name):
            setattr(owner, name, _rebuild(hint, tree[name]))


def _learned(owner: object) -> dict[str, Any]:
    return {name: hint for name, hint in get_type_hints(type(owner)).items() if name.endswith("_")}


def _flatten(value: Any, path: str, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[path] = np.asarray(value, order="C")
        return {_ARRAY: path}
    if isinstance(value, np.generic):
        return value.item()
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        if not all(isinstance(key, str) for key in value):
            raise BoltError(f"'{path}' cannot be saved: its keys must be text, as JSON's are.")
        return {key: _flatten(item, f"{path}.{key}", arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_flatten(item, f"{path}.{index}", arrays) for index, item in enumerate(value)]
    return value


def _rebuild(hint: Any, node: Any) -> Any:
    if node is None or isinstance(node, np.ndarray):
        return node
    if get_origin(hint) in (Union, UnionType):
        hint = next(option for option in get_args(hint) if option is not NoneType)
    if isinstance(hint, type) and is_dataclass(hint):
        hints = get_type_hints(hint)
        return hint(**{name: _rebuild(hints[name], item) for name, item in node.items()})
    inner = get_args(hint) or (Any,)
    if isinstance(node, dict):
        return {key: _rebuild(inner[-1], item) for key, item in node.items()}
    if isinstance(node, list):
        items = [_rebuild(inner[0], item) for item in node]
        return tuple(items) if get_origin(hint) is tuple else items
    return node
