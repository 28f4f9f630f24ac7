"""What Hugging Face's `datasets` adds to its files: class names, and splits in several shards.

For a **Hugging Face** dataset on disk, give a Parquet file, or a split such as `banking77/train`.
`bolt run -d` and `bolt audit` also take the whole folder. Class numbers become the names that the
file records, and -1 is no label. A split is all of its shards, such as
`data/train-00000-of-00002.parquet`, and a missing shard is an error. In Python, a `Dataset` gives
its class names too.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from bolt_core.errors import BoltError
from bolt_datasets.columns import listed
from bolt_datasets.reading.grid import Grid

#: A name such as train-00001-of-00003.parquet. Older ones have a hash before the suffix.
SHARD = re.compile(
    r"(?P<split>\w[\w.]*)-(?P<index>\d{5})-of-(?P<count>\d{5})(-\w+)?\.(parquet|csv|jsonl?)(\.gz)?"
)

_UNLABELLED = -1


def class_names(metadata: Mapping[bytes, bytes]) -> dict[str, list[str]]:
    """For each column of class numbers, or of lists of them, the names in an Arrow schema."""
    found = {}
    with suppress(LookupError, TypeError, ValueError, AttributeError, RecursionError):
        for column, feature in json.loads(metadata[b"huggingface"])["info"]["features"].items():
            item = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(item, dict) and item.get("_type") == "ClassLabel" and item.get("names"):
                found[column] = list(map(str, item["names"]))
    return found


def named_grid(name: str, grid: Grid, data: Any) -> Grid:
    """The `grid` of `data`, with class names if that is a `Dataset` or an Arrow table of one."""
    features = getattr(data, "features", None)
    schema = getattr(features, "arrow_schema", getattr(data, "schema", None))
    if not (classes := class_names(getattr(schema, "metadata", {}))):
        return grid

    def named(column: str, cell: Any) -> Any:
        if column not in classes:
            return cell
        return with_names([cell], classes[column], f"'{column}' in {name}")[0]

    return replace(
        grid, rows=lambda: ((at, list(map(named, grid.names, cells))) for at, cells in grid.rows())
    )


def named_labels(labels: Iterable[Any]) -> list[Any]:
    """The labels as a list, with class names if they are a column of a `Dataset`."""
    names = getattr(getattr(labels, "features", None), "names", None)
    return with_names(labels, names, "The list of labels") if names else list(labels)


def with_names(cells: Iterable[Any], names: list[str], place: str) -> list[Any]:
    def named(cell: Any) -> Any:
        # A `Dataset` can be set to give arrays or tensors.
        cell = cell.tolist() if hasattr(cell, "tolist") else cell
        if isinstance(cell, list):
            return list(map(named, cell))
        if not isinstance(cell, int):
            return cell
        if not _UNLABELLED <= cell < len(names):
            raise BoltError(f"{place} has the number {cell}, but names {len(names)} classes.")
        return None if cell == _UNLABELLED else names[cell]

    return list(map(named, cells))


def splits_in(folder: Path) -> dict[str, list[Path]]:
    """The shards of each split, which lie in the folder or in its `data`."""
    shards = _shards(folder) or _shards(folder / "data")
    splits = defaultdict(list)
    for file, name in shards.items():
        splits[name["split"]].append(file)
    return splits


def check_whole(shards: list[Path]) -> list[Path]:
    names = [name for file in shards if (name := SHARD.fullmatch(file.name))]
    count = int(names[0]["count"])
    if [(int(n["index"]), int(n["count"])) for n in names] != [(i, count) for i in range(count)]:
        raise BoltError(
            f"The split '{names[0]['split']}' has {count} shard{'s' * (count > 1)}, but "
            f"{shards[0].parent} holds {listed(file.name for file in shards)}."
        )
    return shards


def _shards(folder: Path) -> dict[Path, re.Match[str]]:
    names = {file: SHARD.fullmatch(file.name) for file in sorted(folder.glob("*-of-*"))}
    return {file: name for file, name in names.items() if name}
