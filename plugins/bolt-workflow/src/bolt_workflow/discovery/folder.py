"""A discovery, and the folder that holds it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from bolt_core.arrays import Flags, Ints
from bolt_core.atomic import atomic_path
from bolt_core.digest import checksum
from bolt_core.errors import BoltError
from bolt_core.outputs import Inputs, check_folder
from bolt_core.predictions import NONE
from bolt_datasets import Table, add_columns, table_writer
from bolt_workflow.discovery.clusters import Cluster
from bolt_workflow.discovery.decisions import Decisions
from bolt_workflow.discovery.page import write_static_page
from bolt_workflow.discovery.stored import (
    ASSIGNMENTS,
    CLUSTERS,
    DECISIONS,
    DECISIONS_FORMAT,
    DISCOVERY_FORMAT,
    PAGE,
    SUMMARY,
    TIMELINE,
    Point,
    StoredDiscovery,
    Topic,
)
from bolt_workflow.discovery.timeline import Timeline
from bolt_workflow.records import as_records

_TABLES = (ASSIGNMENTS, CLUSTERS, TIMELINE)


@dataclass(frozen=True, eq=False)
class Discovery:
    """`cluster` has an id for each input row, or -1.

    In a first batch, ids under `len(classes)` are known classes. Later batches keep earlier ids.
    """

    clusters: list[Cluster]
    cluster: Ints
    classes: list[str]
    made_with: dict[str, Any]
    topics: list[Topic]
    points: list[Point]
    table: Table
    source: Any = None
    timeline: Timeline | None = None
    #: The halves of each new cluster and of each half, by its id.
    parts: dict[int, list[Cluster]] = field(default_factory=dict)
    #: The columns `PART` and `NEAR`, with an id or -1 for each input row.
    tree: dict[str, Ints] = field(default_factory=dict)

    @property
    def new_clusters(self) -> list[Cluster]:
        return [cluster for cluster in self.clusters if cluster.is_new]

    @property
    def rows(self) -> dict[str, int]:
        """How many input rows went where."""
        new, unassigned = int(self._is_new(self.cluster).sum()), int((self.cluster == NONE).sum())
        return {"new": new, "known": len(self.cluster) - new - unassigned, "unassigned": unassigned}

    def first_seen(self, cluster: Cluster) -> str | None:
        """The day of a cluster's earliest row, if the rows have dates."""
        return self.timeline.first_seen.get(cluster.cluster) if self.timeline else None

    def assignments(self) -> Any:
        """Each input row with `cluster`, `is_new` and `cluster_name`: dicts, or a data frame."""
        return as_records(self._batches(), like=self.source)

    def save(self, folder: str | PathLike[str]) -> None:
        folder = Path(folder).expanduser()
        check_destination(folder, [self.table.path], self.made_with["previous"])
        with atomic_path(folder) as draft:
            draft.mkdir()
            with table_writer(draft / ASSIGNMENTS) as writer:
                for columns in self._batches(with_tree=True):
                    writer.write(columns)
            with table_writer(draft / CLUSTERS, quiet=True) as writer:
                names = [each.name for each in fields(Cluster)]
                writer.write(
                    {name: [_cell(name, getattr(c, name)) for c in self.clusters] for name in names}
                    | {"first_seen": list(map(self.first_seen, self.clusters))}
                )
            if self.timeline:
                with table_writer(draft / TIMELINE, quiet=True) as writer:
                    writer.write(self.timeline.columns({c.cluster: c.name for c in self.clusters}))
            summary = {
                "format": DISCOVERY_FORMAT,
                "decisions_format": DECISIONS_FORMAT,
                **self.made_with,
                "text_column": self._stored_text_columns(),
                "rows": self.rows,
                "classes": self.classes,
                "clusters": list(map(asdict, self.clusters)),
                "topics": list(map(asdict, self.topics)),
                "parts": {id_: list(map(asdict, two)) for id_, two in self.parts.items()},
                "created": str(date.today()),
                "source": self.table.path and self.table.path.name,
                "points": self.points,
                "timeline": self.timeline and asdict(self.timeline),
                "checksums": {file.name: checksum(file) for file in sorted(draft.iterdir())},
            }
            (draft / SUMMARY).write_text(json.dumps(summary, indent=2), encoding="utf-8")
            stored = StoredDiscovery.open(draft)
            Decisions(stored).save()
            write_static_page(stored)
            # Someone may have been reviewing while the rows were written.
            check_destination(folder, [], self.made_with["previous"])

    def _is_new(self, ids: Ints) -> Flags:
        return np.isin(ids, [cluster.cluster for cluster in self.new_clusters])

    def _stored_text_columns(self) -> list[str]:
        """An input column is renamed if it is called like one of ours."""
        stored = dict(zip(self.table.columns, next(self._batches(True)), strict=False))
        return [stored[name] for name in self.table.text_columns]

    def _batches(self, with_tree: bool = False) -> Iterator[dict[str, list[Any]]]:
        names = {cluster.cluster: cluster.name for cluster in self.clusters}
        start = 0
        for batch in self.table.batches():
            rows = slice(start, start + len(batch))
            ids, start = self.cluster[rows], rows.stop
            if start > len(self.cluster):
                break
            ours = {
                "cluster": ids.tolist(),
                "is_new": self._is_new(ids).tolist(),
                "cluster_name": [names.get(id_) for id_ in ids.tolist()],
            }
            for name, values in self.tree.items() if with_tree else ():
                ours[name] = [None if id_ == NONE else id_ for id_ in values[rows].tolist()]
            yield add_columns(batch.columns, ours)
        if start != len(self.cluster):
            raise BoltError(f"{self.table.name} changed while it was being read. Run again.")


def check_destination(folder: Path, inputs: Inputs, previous: str | None) -> None:
    """Refuse a path that holds an input, or anything but an earlier, unreviewed discovery."""
    checksums = _written_checksums(folder)
    ours = {SUMMARY, ASSIGNMENTS, CLUSTERS, DECISIONS, PAGE, *checksums}
    check_folder(folder, ours if (folder / SUMMARY).is_file() else set(), inputs)
    if (folder / DECISIONS).exists() and _holds_decisions(StoredDiscovery.open(folder), previous):
        raise BoltError(
            f"{folder} holds review decisions, which would be lost. Choose another folder, "
            f"and add --previous {folder} to keep its names and what was ignored."
        )
    for name, written in checksums.items():
        if (folder / name).exists() and checksum(folder / name) != written:
            raise BoltError(
                f"{folder / name} has edits, which would be lost. Choose another folder."
            )


def _written_checksums(folder: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        recorded = json.loads((folder / SUMMARY).read_bytes())["checksums"]
        return {name: recorded[name] for name in _TABLES if name in recorded}
    return {}


def _holds_decisions(stored: StoredDiscovery, previous: str | None) -> bool:
    """What it took from an earlier batch counts too, unless this run takes it again."""
    inherited = stored.previous is not None and stored.previous != previous
    return inherited or Decisions(stored).is_edited


def _cell(column: str, value: object) -> object:
    if not isinstance(value, list):
        return value
    return (", " if column == "keywords" else " | ").join(" ".join(item.split()) for item in value)
