"""What Hugging Face's `datasets` adds to its files: class names, and splits in several shards.

For a **Hugging Face** dataset on disk, give a Parquet file, or a split such as `banking77/train`.
`bolt run -d` and `bolt audit` also take the whole folder. Class numbers become the names that the
file records, and -1 is no label. A split is all of its shards, such as
`data/train-00000-of-00002.parquet`, and a missing shard is an error.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from bolt_core.errors import BoltError
from bolt_datasets.columns import listed

#: A name such as train-00001-of-00003.parquet. Older ones have a hash before the suffix.
SHARD = re.compile(
    r"(?P<split>\w[\w.]*)-(?P<index>\d{5})-of-(?P<count>\d{5})(-\w+)?\.(parquet|csv|jsonl?)(\.gz)?"
)

_UNLABELLED = -1


def class_names(metadata: Mapping[bytes, bytes]) -> dict[str, list[str]]:
    """For each column of class numbers, or of lists of them, the names in a Parquet schema."""
    found = {}
    with suppress(LookupError, TypeError, ValueError, AttributeError, RecursionError):
        for column, feature in json.loads(metadata[b"huggingface"])["info"]["features"].items():
            item = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(item, dict) and item.get("_type") == "ClassLabel" and item.get("names"):
                found[column] = list(map(str, item["names"]))
    return found


def with_names(cells: Iterable[Any], names: list[str], place: str) -> list[Any]:
    def named(cell: Any) -> Any:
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
