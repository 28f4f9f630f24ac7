"""A digest of the source that a class or function can reach, to tell when code has changed.

Changes to code are found by following names from one top-level definition to the next, through
imports, within BOLT's packages, plugins and your own files. Comments, docstrings and layout do not
count. An upgraded library, a new revision on Hugging Face, a data file that a method opens and a
module that is imported from a string go unnoticed, so use `--redo` after changing those.
"""

import ast
import linecache
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

from bolt_core.digest import content_key

Target = str | Callable[..., Any]
#: A module, and a name in it or `_EVERYTHING`.
Reference = tuple[str, str]

_EVERYTHING, _ALWAYS = "*", ""
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class _Statement:
    code: str
    uses: frozenset[Reference]


@cache
def code_digest(*targets: Target) -> str:
    return content_key(reached_code(*targets))


def reached_code(*targets: Target) -> list[str]:
    pending = [_reference(target) for target in targets]
    own_packages = {module.partition(".")[0] for module, _ in pending}
    seen: set[Reference] = set()
    reached: set[str] = set()
    while pending:
        module, name = reference = pending.pop()
        package = module.partition(".")[0]
        if reference in seen or not (package in own_packages or _is_followed(package)):
            continue
        seen.add(reference)
        bound = _bindings(module)
        if name != _EVERYTHING and name not in bound and _source_file(f"{module}.{name}"):
            pending.append((f"{module}.{name}", _EVERYTHING))
        for each in bound if name == _EVERYTHING else (name, _ALWAYS):
            for statement in bound.get(each, ()):
                reached.add(statement.code)
                pending += statement.uses
    return sorted(reached)


def _reference(target: Target) -> Reference:
    if isinstance(target, str):
        module, _, name = target.partition(":")
    else:
        module, name = target.__module__, getattr(target, "__qualname__", "")
    name = name.partition(".")[0]
    return module, name if name.isidentifier() else _EVERYTHING


@cache
def _is_followed(package: str) -> bool:
    if package in sys.stdlib_module_names or not (file := _source_file(package)):
        return False
    return package.startswith("bolt_") or {"site-packages", "dist-packages"}.isdisjoint(file.parts)


@cache
def _source_file(module: str) -> Path | None:
    """Found without importing it. A lazy package's stub says where its names come from."""
    parent, _, name = module.rpartition(".")
    if parent:
        if not (package := _source_file(parent)) or package.stem != "__init__":
            return None
        stems = [package.parent / name / "__init__", package.parent / name]
        files = [stem.with_suffix(suffix) for stem in stems for suffix in (".pyi", ".py")]
        return next(filter(Path.is_file, files), None)
    if module in sys.modules:
        origin = getattr(sys.modules[module], "__file__", None)
    else:
        origin = getattr(find_spec(module), "origin", None)
    if not origin or not origin.endswith(".py"):
        return None
    stub = Path(origin).with_name("__init__.pyi")
    return stub if Path(origin).stem == stub.stem and stub.is_file() else Path(origin)


@cache
def _bindings(module: str) -> dict[str, list[_Statement]]:
    """A module's top-level statements, by the names that they bind."""
    if not (file := _source_file(module)):
        return {}
    package = module if file.stem == "__init__" else module.rpartition(".")[0]
    tree = ast.parse("".join(linecache.getlines(str(file))))
    for node in ast.walk(tree):
        if isinstance(node, (ast.Module, *_DEFINITIONS)) and ast.get_docstring(node) is not None:
            del node.body[0]
    bound = defaultdict(list)
    for statement in tree.body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for name, reference in _imports(statement, package):
                # Only a renaming counts as code, so that moving a definition changes nothing.
                code = f"{reference[1]} as {name}" if reference[1] != name else ""
                bound[name].append(_Statement(code, frozenset({reference})))
            continue
        nodes = list(ast.walk(statement))
        uses = {(module, node.id) for node in nodes if isinstance(node, ast.Name)}
        uses |= {reference for node in nodes for _, reference in _imports(node, package)}
        for name in _names_bound(statement):
            bound[name].append(_Statement(ast.unparse(statement), frozenset(uses)))
    return dict(bound)


def _imports(node: ast.AST, package: str) -> Iterator[tuple[str, Reference]]:
    if isinstance(node, ast.Import):
        for alias in node.names:
            yield alias.asname or alias.name.partition(".")[0], (alias.name, _EVERYTHING)
    elif isinstance(node, ast.ImportFrom) and (package or not node.level):
        source = resolve_name("." * node.level + (node.module or ""), package)
        for alias in node.names:
            name = _ALWAYS if alias.name == _EVERYTHING else alias.asname or alias.name
            yield name, (source, alias.name)


def _names_bound(statement: ast.stmt) -> list[str]:
    """What may act by merely running, such as a call or a registering decorator, always counts."""
    match statement:
        case ast.FunctionDef() | ast.ClassDef():
            registers = any("register" in ast.unparse(each) for each in statement.decorator_list)
            return [statement.name, *([_ALWAYS] if registers else [])]
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            parts = target.elts if isinstance(target, ast.Tuple) else [target]
            return [part.id if isinstance(part, ast.Name) else _ALWAYS for part in parts]
    return [_ALWAYS]
