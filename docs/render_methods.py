"""Writes methods.md from the specs of this repository's plugins."""

import tomllib
from collections.abc import Iterable, Iterator
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any

from bolt_core import MethodSpec
from bolt_core.registry import Registry

PAGE = Path(__file__).with_name("methods.md")
TASKS = {"ostc": "Open-set classification", "gcd": "Category discovery"}
INTRODUCTION = """\
# Methods

<!-- Written by `python docs/render_methods.py`. Edit the methods' specs, not this page. -->

Choose a method with `-m`, change its encoder with `-e`, and its settings with `--set KEY=VALUE`.
`bolt list methods NAME` prints the same facts. Access is what a method sees beyond labelled rows.
"""


def bundled_methods() -> list[MethodSpec]:
    """Other installed plugins are left out, so that the page is the same on every machine."""
    plugins: dict[str, object] = {}
    for file in sorted(PAGE.parents[1].glob("plugins/*/pyproject.toml")):
        entries = tomllib.loads(file.read_text("utf-8"))["project"]["entry-points"]["bolt"]
        plugins |= {name: import_module(module) for name, module in entries.items()}
    return Registry(plugins).methods()


def table(header: list[str], rows: Iterable[Iterable[object]]) -> str:
    lines = chain([header, ["---"] * len(header)], rows)
    cells = ([str(cell).replace("|", "\\|") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def render() -> str:
    methods = sorted(bundled_methods(), key=lambda spec: (not spec.default, "-" in spec.name))
    blocks = [INTRODUCTION]
    for task, title in TASKS.items():
        if specs := [spec for spec in methods if spec.task == task]:
            overview = [[f"[`{s.name}`](#{s.name})", s.summary, f"`{s.encoder}`"] for s in specs]
            blocks += [f"## {title}\n", table(["Method", "What it does", "Encoder"], overview)]
            described: dict[str, list[dict[str, Any]]] = {}
            for spec in specs:
                blocks += _section(spec, described)
                described[spec.name] = spec.settings.describe()
    return "\n".join(blocks)


def _section(spec: MethodSpec, described: dict[str, list[dict[str, Any]]]) -> Iterator[str]:
    yield f"### {spec.name}\n"
    yield f"{spec.summary}\n"
    if spec.citation:
        yield f"Paper: {spec.citation}.\n"
    yield f"Access: {', '.join(f'`{kind}`' for kind in sorted(spec.access)) or 'none'}.\n"
    if spec.departures:
        yield "Departures:\n"
        yield "".join(f"- {departure}\n" for departure in spec.departures)
    settings = spec.settings.describe()
    for name, earlier in described.items():
        if earlier and all(each in settings for each in earlier):
            settings = [each for each in settings if each not in earlier]
            yield f"Settings: those of [`{name}`](#{name}){', and these' if settings else ''}.\n"
            break
    if settings:
        rows = [[f"`{s['name']}`", f"`{str(s['default']).lower()}`", s["help"]] for s in settings]
        yield table(["Setting", "Default", "Meaning"], rows)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
