"""A discovery, and the folder that holds it.

`bolt discover` writes these files. It refuses to write over a folder that holds decisions or edits.

- `assignments.csv` has each input row, with `cluster`, `is_new` and `cluster_name`. An unassigned
  row has the cluster -1. The review uses `cluster_part` and `near_cluster` to split and widen
  clusters.
- `clusters.csv` lists the new clusters, best first, and then the known classes. Its columns are the
  fields of `bolt_workflow.Cluster`, and `first_seen`, the day of the earliest row.
- `timeline.csv` counts the rows over time, if they have dates.
- `decisions.csv` is for your review.
- `discovery.json` holds the format version, the settings, the clusters, the map and a sample of the
  texts.
- `discovery.html` is a read-only copy of the review page, with the decisions as they were when
  `bolt review` last stopped. It holds the map's texts and up to 36 of each cluster, so treat it as
  you would the data.
"""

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
    """The clusters that `discover` found, and where each row went.

    Attributes:
        clusters: A `Cluster` for each new cluster, best first, and then for each known class that
            has rows.
        cluster: An array with each input row's cluster id, or -1 for an unassigned row. Without an
            earlier discovery, the first ids are positions in `classes`.
        classes: The names of the known classes.
        made_with: The method, the encoder, their settings and the seed.
        topics: What a later discovery needs to recognise these clusters.
        points: The texts on the review page's map.
        table, source: The input, as a `Table` and as it was given.
        timeline: The counts over time, if the rows have dates.
        parts: The two halves of each new cluster and of each half, by its id.
        tree: The columns `cluster_part` and `near_cluster`, with an id or -1 for each input row.

    Example:
        >>> from bolt_workflow import discover
        >>> found = discover("inbox.csv", classes=12, encoder="tfidf")
        >>> list(found.assignments()[0])
        ['text', 'cluster', 'is_new', 'cluster_name']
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
    parts: dict[int, list[Cluster]] = field(default_factory=dict)
    tree: dict[str, Ints] = field(default_factory=dict)

    @property
    def new_clusters(self) -> list[Cluster]:
        """The clusters that are not known classes, best first."""
        return [cluster for cluster in self.clusters if cluster.is_new]

    @property
    def rows(self) -> dict[str, int]:
        """How many input rows are `new`, `known` and `unassigned`."""
        new, unassigned = int(self._is_new(self.cluster).sum()), int((self.cluster == NONE).sum())
        return {"new": new, "known": len(self.cluster) - new - unassigned, "unassigned": unassigned}

    def first_seen(self, cluster: Cluster) -> str | None:
        """Return the day of the earliest row of a `cluster`, if the rows have dates."""
        return self.timeline.first_seen.get(cluster.cluster) if self.timeline else None

    def assignments(self) -> Any:
        """Return each input row with `cluster`, `is_new` and `cluster_name`.

        The rows are dicts, or a data frame if the input was a pandas one.
        """
        return as_records(self._batches(), like=self.source)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the discovery to `folder`, for `review` and `promote`."""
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
