r"""Reads a grid from a TOML file, a preset and options, and lists its combinations.

A grid lists values for the options of `bolt run`, and each combination of them is one run, called a
cell. A grid may have 200,000 cells. In a grid file, which is TOML, the keys are the options' names:

    extends = "bolt"  # Start from a preset.
    split = "dev"
    fold = "0-2"

    [[grid]]
    method = "ostc-fast"
    encoder = ["minilm", "mpnet"]
    set.false-reject = [0.05, 0.1]
    set.encoder.precision = "fp32"

- Each `[[grid]]` table is a grid of its own, and overrides the top of the file. The command line
  overrides both.
- A setting goes to the methods that have it, and `transductive` goes to the GCD methods.
- A method that `-m` names runs in the tables that list it, or in every table if none does.
- Paths are relative to the current folder. Write `\,` for a comma inside a value.
"""

import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from itertools import product
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any

from bolt_core.dataset import FOLD_COUNTS
from bolt_core.errors import BoltError, unknown_name
from bolt_core.registry import installed
from bolt_core.runner import DEFAULT_LAR

MOST_CELLS = 200_000
READING_OPTIONS = ("text_column", "label_column", "unknown_label")

#: Values to combine, by the name of a `run` option. "settings" holds a mapping of more.
Grid = dict[str, Any]
GridSource = str | PathLike[str] | None

_DEFAULTS: Grid = {
    "dataset": None,
    "method": None,
    "encoder": None,
    "kcr": None,
    "lar": DEFAULT_LAR,
    "fold": 0,
    "seed": 0,
    "sampling": "fold5",
    "split": "test",
    "transductive": False,
    "estimate_classes": False,
    **dict.fromkeys(READING_OPTIONS),
}


def read_grids(source: GridSource, options: Mapping[str, Any]) -> list[Grid]:
    """One grid for each `[[grid]]` table. Tables override the file's top, and options all."""
    top = _read(source) if source is not None else {}
    tables = top.pop("grid", [{}])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise BoltError(f"In {source}, start each grid with a [[grid]] line.")
    given = {key: value for key, value in options.items() if value is not None}
    if "method" not in given:
        return [_merged(top, table, given) for table in tables]
    # A method that some tables list keeps to those, which may give it its own encoder.
    listed = [values(table, "method") if "method" in table else [] for table in tables]
    anywhere = [name for names in listed for name in names]
    chosen = [
        [name for name in values(given, "method") if name in names or name not in anywhere]
        for names in listed
    ]
    return [
        _merged(top, table, given | {"method": methods})
        for table, methods in zip(tables, chosen, strict=True)
        if methods
    ]


def values(grid: Grid, axis: str) -> list[Any]:
    """An axis as a list. Text is split at commas, and `0-4` is a range of folds or seeds."""
    if axis in ("fold", "seed"):
        return [number for value in _listed(axis, grid[axis]) for number in _range(axis, value)]
    convert: Callable[[Any], Any] = {"kcr": float, "lar": float}.get(axis, lambda value: value)
    try:
        return [None if value is None else convert(value) for value in _listed(axis, grid[axis])]
    except (ValueError, TypeError):
        raise BoltError(f"--{axis} takes numbers such as 0.25,0.5, not '{grid[axis]}'.") from None


def combinations(grid: Grid) -> Iterator[dict[str, Any]]:
    """The options of `run` for each cell, apart from its dataset and method."""
    for sampling in values(grid, "sampling"):
        fixed = {"sampling": [sampling]}
        if grid["fold"] == "all":
            fixed["fold"] = list(range(FOLD_COUNTS.get(sampling, 1)))
        names = [name for name in _DEFAULTS if name not in ("dataset", "method", *READING_OPTIONS)]
        axes = {name: fixed.get(name) or values(grid, name) for name in names}
        sweeps = {key: _listed(key, given) for key, given in grid["settings"].items()}
        check_size(prod(map(len, [*axes.values(), *sweeps.values()])))
        for chosen, swept in product(product(*axes.values()), product(*sweeps.values())):
            settings = dict(zip(sweeps, swept, strict=True))
            yield dict(zip(axes, chosen, strict=True), settings=settings)


def check_size(cells: int) -> None:
    if cells > MOST_CELLS:
        raise BoltError(f"A grid may have {MOST_CELLS:,} cells, and this one has more. Split it.")


def _read(source: str | PathLike[str]) -> dict[str, Any]:
    path = Path(source)
    if not path.is_file():
        if path.suffix or path.name != str(path):
            raise BoltError(f"There is no file {path}.")
        path = installed().preset(path.name).file
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise BoltError(f"{path} is not TOML in UTF-8: {error}.") from None
    if "extends" not in content:
        return content
    base = installed().preset(str(content.pop("extends")))
    return _read(base.file) | content


def _merged(*layers: Mapping[str, Any]) -> Grid:
    grid: Grid = {**_DEFAULTS, "settings": {}}
    for layer in layers:
        for key, value in layer.items():
            name = "settings" if key == "set" else key.replace("-", "_")
            if name not in grid:
                known = [option.replace("_", "-") for option in _DEFAULTS]
                raise unknown_name("grid option", key, [*known, "set"])
            if name != "settings":
                grid[name] = _checked(name, value)
            elif isinstance(value, Mapping):
                grid[name].update(_flattened(value))
            else:
                raise BoltError("Settings go in a [set] table, as KEY = VALUE.")
    return grid


def _checked(name: str, given: Any) -> Any:
    if name in ("kcr", "lar", "fold", "seed"):
        return given
    is_switch = isinstance(_DEFAULTS[name], bool)
    for value in _listed(name, given):
        could_be_text = not isinstance(value, dict | list | float | int)
        fits = isinstance(value, bool) if is_switch else could_be_text
        if not fits:
            wanted = "true or false" if is_switch else "text"
            raise BoltError(f"'{name.replace('_', '-')}' takes {wanted}, not '{value}'.")
    return given


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads `encoder.precision` as a table in a table."""
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key.replace("_", "-"), value


def _listed(name: str, given: Any) -> list[Any]:
    if isinstance(given, str):
        return [part.strip().replace("\\,", ",") for part in re.split(r"(?<!\\),", given)]
    listed = list(given) if isinstance(given, list | tuple | range) else [given]
    if not listed:
        raise BoltError(f"The list of values for '{name}' is empty.")
    return listed


def _range(axis: str, value: object) -> range:
    ends = re.fullmatch(r"(\d{1,10})(?:-(\d{1,10}))?", str(value))
    if not ends or not (numbers := range(int(ends[1]), int(ends[2] or ends[1]) + 1)):
        raise BoltError(f"--{axis} takes whole numbers such as 0,1 or 0-4, not '{value}'.")
    check_size(len(numbers))
    return numbers
