"""Writes a new plugin's package from the templates."""

import re
from os import PathLike
from pathlib import Path
from string import Template
from typing import get_args

from bolt_core.atomic import atomic_path
from bolt_core.errors import BoltError, unknown_name
from bolt_core.hookspecs import HOOK_API
from bolt_core.outputs import check_place
from bolt_core.registry import distributions, installed
from bolt_core.specs import Task

_TEMPLATES = Path(__file__).with_name("plugin_template")
_LONGEST_NAME = 40
_ACCESS = {"ostc": "", "gcd": "{Access.UNLABELLED, Access.CLASS_COUNT}"}


def new_plugin(name: str, folder: str | PathLike[str] | None = None, task: str = "ostc") -> Path:
    """Write a plugin package with a small working method and its tests, as `bolt new-plugin` does.

    Args:
        name: The method's name, of up to 40 letters, digits and hyphens.
        folder: The new folder to write. The default is `bolt-NAME`.
        task: "ostc" for a classifier that can say unknown, or "gcd" for a method that discovers
            classes.

    Returns:
        The path of the folder.

    Example:
        >>> from bolt_core import new_plugin
        >>> print(new_plugin("hello"))
        bolt-hello
    """
    name = name.lower().replace("_", "-").removeprefix("bolt-")
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name) or len(name) > _LONGEST_NAME:
        raise BoltError(
            f"A name has up to {_LONGEST_NAME} letters, digits and hyphens, and starts with a "
            "letter, as my-method does."
        )
    if f"bolt-{name}" in distributions() or name in (spec.name for spec in installed().methods()):
        raise BoltError(f"The name '{name}' is taken by an installed method or a BOLT package.")
    if task not in get_args(Task):
        raise unknown_name("task", task, get_args(Task))
    target = Path(folder or f"bolt-{name}")
    if target.exists():
        raise BoltError(f"{target} already exists. Choose another folder with --out.")
    check_place(target)

    module = f"bolt_{name.replace('-', '_')}"
    words = {
        "name": name,
        "module": module,
        "task": task,
        "access": _ACCESS[task],
        "Access": "Access, " * bool(_ACCESS[task]),
        "hook_api": HOOK_API,
    }
    files = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"src/{module}/__init__.py": "init",
        f"src/{module}/plugin.py": "plugin",
        f"src/{module}/settings.py": f"settings_{task}",
        f"src/{module}/method.py": f"method_{task}",
        f"tests/test_{module}.py": "test",
    }
    with atomic_path(target) as draft:
        for path, template in files.items():
            text = Template((_TEMPLATES / f"{template}.txt").read_text(encoding="utf-8"))
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / path).write_text(text.substitute(words), encoding="utf-8")
    return target
