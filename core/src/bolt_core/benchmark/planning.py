"""Turns grids into checked cells, in an order that keeps shared work together."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, cast

from bolt_core.access import Access
from bolt_core.arrays import Flags
from bolt_core.benchmark.cell import Cell, PinnedDataset
from bolt_core.benchmark.grid import READING_OPTIONS, Grid, check_size, combinations, values
from bolt_core.building import (
    changed_settings,
    create_method,
    encoder_choice,
    load_dataset,
    method_spec,
)
from bolt_core.dataset import Dataset
from bolt_core.digest import content_key
from bolt_core.errors import BoltError
from bolt_core.method_file import MethodFile
from bolt_core.protocol import Protocol
from bolt_core.registry import installed
from bolt_core.result import RESULT_FORMAT
from bolt_core.runner import RunOptions, default_kcr, granted_access, options_for
from bolt_core.specs import MethodSpec


@dataclass
class Plan:
    cells: list[Cell]
    datasets: dict[str, PinnedDataset]


@dataclass
class _Source:
    """A dataset, and the folds and flags that cells have asked of it so far."""

    dataset: Dataset
    folds: dict[tuple[str, int, float], Sequence[str]] = field(default_factory=dict)
    labelled: dict[tuple[str, float], Flags] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.content = {each.name: getattr(self.dataset, each.name) for each in fields(Dataset)}
        self.key = content_key(self.content)

    def split_key(self, protocol: Protocol) -> str:
        fold = (protocol.sampling, protocol.fold, protocol.kcr)
        if fold not in self.folds:
            self.folds[fold] = list(self.dataset.known_classes(*fold))
        flags = []
        for part in ("train", "dev"):
            if (part, protocol.lar) not in self.labelled:
                self.labelled[part, protocol.lar] = self.dataset.flags(part, protocol.lar)
            flags.append(self.labelled[part, protocol.lar])
        return content_key(self.key, self.folds[fold], flags, protocol.split)

    def pinned(self) -> PinnedDataset:
        key = content_key(self.key, list(self.folds), list(self.labelled))
        return PinnedDataset(**self.content, key=key, folds=self.folds, labelled=self.labelled)


def plan(grids: Sequence[Grid]) -> Plan:
    """A mistake anywhere in the grids is raised here, before anything runs."""
    sources: dict[str, _Source] = {}
    cells: dict[str, Cell] = {}
    for grid in grids:
        methods = _methods(grid)
        specs = [spec for spec, _ in methods]
        reading = {key: grid[key] for key in READING_OPTIONS if grid[key] is not None}
        chosen, datasets = list(combinations(grid)), values(grid, "dataset")
        check_size(len(cells) + len(chosen) * len(datasets) * len(methods))
        for given in datasets:
            loaded = _Source(
                given if isinstance(given, Dataset) else load_dataset(given, **reading)
            )
            source = sources.setdefault(loaded.dataset.name, loaded)
            if source.key != loaded.key:
                raise BoltError(f"Two datasets are both named '{loaded.dataset.name}'. Rename one.")
            for options in chosen:
                for spec, file in methods:
                    own = options_for(spec, specs, cast(RunOptions, options))
                    cell = _cell(source, spec, file, dict(own))
                    cell.outline.update({"reading": reading} if reading else {})
                    cells.setdefault(cell.id, cell)

    first_seen: dict[object, int] = {}

    def position(cell: Cell) -> list[int]:
        dataset, encoder = cell.outline["dataset"], cell.outline["encoder"]
        levels = (dataset, (dataset, encoder), cell.group)
        return [first_seen.setdefault(level, len(first_seen)) for level in levels]

    datasets_by_name = {name: source.pinned() for name, source in sources.items()}
    return Plan(sorted(cells.values(), key=position), datasets_by_name)


def _methods(grid: Grid) -> list[tuple[MethodSpec, MethodFile | None]]:
    given = installed().default_methods() if grid["method"] is None else values(grid, "method")
    named = [each if isinstance(each, MethodSpec) else str(each) for each in given]
    return [
        (method_spec(each), MethodFile.named(each) if isinstance(each, str) else None)
        for each in named
    ]


def _cell(
    source: _Source, spec: MethodSpec, file: MethodFile | None, options: dict[str, Any]
) -> Cell:
    dataset = source.dataset
    if options["kcr"] is None:
        options["kcr"] = default_kcr(dataset, spec)
    choice = encoder_choice(str(options.pop("encoder") or spec.encoder))
    place = {each.name: options[each.name] for each in fields(Protocol)}
    split_key = source.split_key(Protocol(**place))
    seed, settings = options["seed"], options["settings"]
    method = create_method(spec, choice, settings, language=dataset.language, seed=seed)
    encoder = method.encoder
    access = granted_access(spec, method, options["transductive"], options["estimate_classes"])
    if options["transductive"]:
        access.add(Access.TEST_TEXTS)

    identity = {
        "task": spec.task,
        "dataset": dataset.name,
        "method": spec.name,
        "encoder": encoder.name,
        **place,
        "seed": seed,
        "access": sorted(map(str, access)),
        "changed": changed_settings(method, settings),
    }
    resolved = {
        "settings": method.settings.as_dict(),
        "encoder_settings": encoder.settings.as_dict(),
    }
    cell_id = content_key(identity, options["transductive"])
    return Cell(
        id=cell_id,
        method=file or spec,
        encoder=choice,
        options=cast(RunOptions, options),
        outline={**identity, **resolved, "cell": cell_id, "format": RESULT_FORMAT},
        inputs=content_key(split_key, resolved, _folder_state(encoder.name)),
        group=content_key(split_key, encoder.name, seed),
    )


def _folder_state(encoder: str) -> list[tuple[str, int, int]]:
    """Tells when a model in a folder has been trained again."""
    files = sorted(filter(Path.is_file, Path(encoder).glob("*")))
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
