"""A Sphinx extension that fills the reference in from the commands, the specs and the docstrings.

Each page in this folder is a Jinja template that calls the functions in `PARTS`. Docstrings of
methods and modules are read from their source, so that nothing here imports torch.
"""

import ast
import inspect
import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import fields
from functools import cache
from importlib import import_module
from importlib.util import find_spec, resolve_name
from pathlib import Path
from textwrap import indent
from typing import Any, Literal, get_args, get_origin, get_type_hints

import typer
from jinja2 import Template
from sphinx.application import Sphinx
from sphinx.ext.napoleon import Config, GoogleDocstring
from sphinx.pycode import ModuleAnalyzer

from bolt_core import Settings
from bolt_core.cli.app import CORE_COMMANDS
from bolt_core.registry import Registry

ROOT = Path(__file__).parents[2]
#: For some classes, the members that only BOLT itself uses, with spaces between them.
Hidden = dict[str, str] | None


def setup(app: Sphinx) -> None:
    def fill_in(_: Sphinx, page: str, source: list[str]) -> None:
        if page.startswith("reference/"):
            source[0] = render(source[0])

    app.connect("source-read", fill_in)


def render(template: str) -> str:
    return Template(template).render({part.__name__: part for part in PARTS})


def explanation(*modules: str) -> str:
    """The modules' docstrings without their first lines, which only say what the code does."""
    bodies = [_docstring(module).partition("\n\n")[2] for module in modules]
    if not all(bodies):
        raise ValueError(f"The docstring of {modules[bodies.index('')]} has only one line.")
    return "\n\n".join(bodies)


def commands() -> str:
    specs = sorted([*CORE_COMMANDS, *_bundled().commands()], key=lambda spec: spec.name)
    overview = [(f"[`bolt {s.name}`](#bolt-{s.name})", _prose(s.summary)) for s in specs]
    blocks = [_table(["Command", "What it does"], overview)]
    for spec in specs:
        app = typer.Typer(add_completion=False)
        app.command(spec.name)(spec.load())
        command = typer.main.get_command(app)
        options = _table(["Option", "Meaning"], map(_option, command.params))
        blocks += [f"## bolt {spec.name}", _prose(command.help or ""), options]
    return "\n\n".join(blocks)


def presets() -> str:
    """Each preset is described by the comment that opens its file."""
    rows = (
        (f"`{spec.name}`", spec.file.read_text("utf-8").partition("\n")[0].lstrip("# "))
        for spec in sorted(_bundled().presets(), key=lambda spec: spec.name)
    )
    return _table(["Preset", "What it runs"], rows)


def methods(targets: str) -> str:
    """The methods whose targets start with this regular expression."""
    specs = [spec for spec in _bundled().methods() if re.match(targets, str(spec.target))]
    specs.sort(key=lambda spec: spec.task != "ostc")
    overview = [(f"[`{s.name}`](#{s.name})", s.task.upper(), _prose(s.summary)) for s in specs]
    blocks = [_table(["Method", "Task", "What it does"], overview)]
    for spec in specs:
        access = _code(sorted(spec.access)) or "none"
        facts = [f"**Default encoder:** `{spec.encoder}`.", f"**Access:** {access}."]
        facts += [f"**Outputs:** {_code(sorted(spec.gives))}."] * (spec.task == "ostc")
        facts += [f"**Paper:** {spec.citation}."] * bool(spec.citation)
        blocks += [f"### {spec.name}", _prose(spec.summary), _docstring(str(spec.target))]
        blocks.append("\n".join(f"- {fact}" for fact in facts))
        if spec.departures:
            blocks.append("It departs from its paper, or from that paper's code, in these ways:")
            blocks.append("\n".join(f"- {_prose(each)}" for each in spec.departures))
        blocks.append(_settings(spec.settings))
    return "\n\n".join(blocks)


def metrics(task: Any) -> str:
    rows = (
        (f"`{spec.name}`", _prose(spec.summary), "higher" if spec.higher_is_better else "lower")
        for spec in _bundled().metrics(task)
    )
    return _table([f"{task.upper()} metric", "Meaning", "Better if"], rows)


def encoders() -> str:
    rows = ((f"`{s.name}`", _prose(s.summary), s.citation) for s in _bundled().encoders())
    return _table(["Encoder", "What it is", "Paper"], rows)


def encoder_settings(name: str) -> str:
    return _settings(_bundled().encoder(name).settings)


def datasets() -> str:
    rows = (
        (f"`{spec.name}`", spec.summary, spec.language, spec.citation, spec.licence)
        for spec in _bundled().datasets()
    )
    return _table(["Dataset", "What it holds", "Language", "Made by", "Licence"], rows)


def api(*paths: str, hide: Hidden = None) -> str:
    """Autodoc's directives for modules, functions and classes."""
    lines = []
    for path in paths:
        module, _, name = path.partition(":")
        if not name:
            lines.append(f".. automodule:: {module}")
        elif name[0].isupper():
            hidden = ", ".join((hide or {}).get(name, "").split())
            lines.append(f".. autoclass:: {module}.{name}\n   :members:")
            lines[-1] += f"\n   :exclude-members: {hidden}" * bool(hidden)
        else:
            lines.append(f".. autofunction:: {module}.{name}")
    return _rst(lines)


def package_api(package: str, hide: Hidden = None) -> str:
    """The functions, classes and constants that a package's `__init__.pyi` exports."""
    module, paths, constants = import_module(package), [], []
    stub = ast.parse(Path(f"{module.__file__}i").read_text("utf-8"))
    for line in sorted(stub.body, key=lambda line: line.names[0].name.swapcase()):
        value = getattr(module, name := line.names[0].name)
        if inspect.isclass(value) or inspect.isfunction(value):
            paths.append(f"{package}:{name}")
        else:
            source = ModuleAnalyzer.for_module(resolve_name(f".{line.module}", package))
            comment = " ".join(source.find_attr_docs()["", name])
            constants.append(f".. py:data:: {package}.{name}\n\n   {comment}")
    return "\n\n".join([api(*paths, hide=hide), _rst(constants)])


def source_api(*paths: str) -> str:
    """The same as `api` gives, for functions and classes whose modules would import torch."""

    def directive(node: Any, kind: str, name: str) -> str:
        blocks = [str(GoogleDocstring(ast.get_docstring(node), Config(napoleon_use_param=False)))]
        for member in node.body if kind == "class" else ():
            is_method = isinstance(member, ast.FunctionDef) and ast.get_docstring(member)
            if is_method and not member.name.startswith("_"):
                blocks.append(directive(member, "method", member.name))
        heading = f".. py:{kind}:: {name}{'' if kind == 'class' else _signature(node)}"
        return "\n\n".join([heading, *(indent(block, "   ") for block in blocks)])

    kinds = {ast.ClassDef: "class", ast.FunctionDef: "function"}
    nodes = {path.replace(":", "."): _node(path) for path in paths}
    return _rst([directive(node, kinds[type(node)], name) for name, node in nodes.items()])


def hooks(module: str) -> str:
    names = [node.name for node in _node(module).body if isinstance(node, ast.FunctionDef)]
    return api(*(f"{module}:{name}" for name in names))


PARTS = (
    *(explanation, commands, presets, methods, metrics, encoders, encoder_settings, datasets),
    *(api, package_api, source_api, hooks),
)


@cache
def _bundled() -> Registry:
    """Other installed plugins are left out, so that the pages are the same on every machine."""
    plugins: dict[str, object] = {}
    for file in sorted([ROOT / "datasets/pyproject.toml", *ROOT.glob("plugins/*/pyproject.toml")]):
        entries = tomllib.loads(file.read_text("utf-8"))["project"]["entry-points"]["bolt"]
        plugins |= {name: import_module(module) for name, module in entries.items()}
    return Registry(plugins)


def _node(target: str) -> Any:
    """The syntax tree of `module` or `module:name`."""
    module, _, name = target.partition(":")
    tree = ast.parse(Path(find_spec(module).origin).read_text("utf-8"))
    return next(each for each in tree.body if getattr(each, "name", "") == name) if name else tree


def _docstring(target: str) -> str:
    return ast.get_docstring(_node(target)) or ""


def _signature(function: ast.FunctionDef) -> str:
    for each in ast.walk(function.args):
        if isinstance(each, ast.arg):
            each.annotation = None
    return "({})".format(re.sub(r"^(self|cls)\b(, )?", "", ast.unparse(function.args)))


def _option(parameter: Any) -> tuple[str, str]:
    meaning = _prose(parameter.help or "")
    if parameter.required:
        meaning += " This is required."
    elif parameter.default not in (None, "") and parameter.default is not False:
        meaning += f" The default is `{str(parameter.default).lower()}`."
    if parameter.envvar:
        meaning += f" `{parameter.envvar}` sets it too."
    if parameter.param_type_name == "argument":
        return f"`{parameter.name.upper()}`", meaning
    return _code([*parameter.opts, *parameter.secondary_opts]), meaning


def _settings(settings: type[Settings]) -> str:
    hints = get_type_hints(settings)

    def rows() -> Iterator[tuple[str, str, str]]:
        for field, described in zip(fields(settings), settings.describe(), strict=True):
            meaning, hint = _prose(described["help"]), hints[field.name]
            if get_origin(hint) is Literal:
                meaning += f" The choices are {_code(get_args(hint))}."
            yield f"`{described['name']}`", f"`{str(field.default).lower()}`", meaning

    return _table(["Setting", "Default", "Meaning"], rows()) if hints else ""


def _prose(text: str) -> str:
    """Plain text as Markdown, in which an option's two hyphens must not become a dash."""
    return re.sub(r"`[^`]*`|(--[\w-]+)|([*<])", _marked_up, text)


def _marked_up(found: re.Match[str]) -> str:
    return f"`{found[1]}`" if found[1] else f"\\{found[2]}" if found[2] else found[0]


def _code(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(header: list[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = ([cell.replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def _rst(blocks: list[str]) -> str:
    # Otherwise a name would be taken to lie in the module that was last shown.
    return "\n\n".join(["```{eval-rst}\n.. py:currentmodule:: None", *blocks, "```"])
