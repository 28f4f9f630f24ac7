"""The files of a discovery's folder, and reading them back."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

from bolt_core.errors import BoltError, first_line
from bolt_core.predictions import NONE
from bolt_datasets import open_table
from bolt_workflow.discovery.clusters import Cluster
from bolt_workflow.discovery.timeline import Timeline

DISCOVERY_FORMAT = 2
DECISIONS_FORMAT = 3
SUMMARY, ASSIGNMENTS, CLUSTERS = "discovery.json", "assignments.csv", "clusters.csv"
DECISIONS, PAGE, TIMELINE = "decisions.csv", "discovery.html", "timeline.csv"
#: Columns of the assignments: the smallest part of its cluster that holds a row, and the other
#: cluster that would take it if that were widened.
PART, NEAR = "cluster_part", "near_cluster"

#: A text on the map: x and y from 0 to 1, its cluster, and how it starts.
Point = tuple[float, float, int, str]


class Placed(NamedTuple):
    """A text, its cluster, its smallest `part` of that, and the cluster that it is `near`."""

    cluster: int
    text: str
    part: int
    near: int


@dataclass(frozen=True)
class Topic:
    """A cluster of this batch or an earlier one, with the texts by which to know it again.

    `size` and `share` are its rows when last seen, or when it was ignored.
    A known class needs no `texts`.
    """

    cluster: int
    name: str
    is_new: bool
    is_ignored: bool
    size: int
    share: float
    texts: list[str]


@dataclass(frozen=True, eq=False)
class StoredDiscovery:
    folder: Path
    classes: list[str]
    clusters: list[Cluster]
    topics: list[Topic]
    points: list[Point]
    rows: dict[str, int]
    text_column: str | list[str]
    previous: str | None
    #: The format of a row of decisions that does not give its own.
    decisions_format: int
    timeline: Timeline | None
    #: The two halves of a new cluster, or of a half.
    parts: dict[int, list[Cluster]]
    #: The day of the run, and the name of its input file.
    created: str | None
    source: str | None
    #: Whether the columns `PART` and `NEAR` are ours. In format 1 they would be the user's.
    has_tree: bool

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Self:
        folder = Path(path).expanduser()
        if not (folder / SUMMARY).is_file():
            raise BoltError(f"{folder} was not made by `bolt discover`: it has no {SUMMARY}.")
        try:
            summary: dict[str, Any] = json.loads((folder / SUMMARY).read_bytes())
            if summary["format"] > DISCOVERY_FORMAT:
                raise BoltError(f"{folder} was made by a newer BOLT. Upgrade BOLT to open it.")
            dated = summary.get("timeline")
            return cls(
                folder,
                clusters=[Cluster(**cluster) for cluster in summary["clusters"]],
                topics=[Topic(**topic) for topic in summary["topics"]],
                **{k: summary[k] for k in ("classes", "points", "rows", "text_column", "previous")},
                decisions_format=summary.get("decisions_format", 1),
                timeline=dated and Timeline.from_json(dated),
                parts={
                    int(id_): [Cluster(**half) for half in halves]
                    for id_, halves in dict(summary.get("parts", {})).items()
                },
                created=summary.get("created"),
                source=summary.get("source"),
                has_tree=summary["format"] > 1,
            )
        except (ValueError, KeyError, TypeError) as error:
            raise BoltError(
                f"{folder / SUMMARY} is damaged ({first_line(error)}). "
                "Run `bolt discover` again, into another folder."
            ) from error

    @property
    def candidates(self) -> dict[int, Cluster]:
        return {cluster.cluster: cluster for cluster in self.clusters if cluster.is_new}

    def placed(self) -> Counter[Placed]:
        """How many rows each text has in each place, in the file's order."""
        table = open_table(self.folder / ASSIGNMENTS, text_column=self.text_column)
        counts: Counter[Placed] = Counter()
        try:
            for batch in table.batches():
                ids = list(map(int, batch.columns["cluster"]))
                parts, near = (self._ids(batch.columns, name) for name in (PART, NEAR))
                for id_, text, part, other in zip(ids, batch.texts, parts, near, strict=False):
                    counts[Placed(id_, text, self._within(id_, part), other)] += 1
        except (KeyError, ValueError):
            raise BoltError(f"{table.name} needs a number in 'cluster' on every row.") from None
        return counts

    def _ids(self, columns: dict[str, list[Any]], name: str) -> Iterable[int]:
        if not self.has_tree or name not in columns:
            return repeat(NONE)
        return (int(float(cell)) if cell else NONE for cell in columns[name])

    def _within(self, cluster: int, part: int) -> int:
        """A row that was moved to another cluster by hand is in none of that one's parts."""
        return part if self._wholes.get(part) == cluster else cluster

    @cached_property
    def _wholes(self) -> dict[int, int]:
        wholes: dict[int, int] = {}
        for id_, halves in self.parts.items():
            wholes |= {half.cluster: wholes.get(id_, id_) for half in halves}
        return wholes
