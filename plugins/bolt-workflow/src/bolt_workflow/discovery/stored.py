"""The files of a discovery's folder, and reading them back."""

import json
from collections import Counter
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

from bolt_core.errors import BoltError, first_line
from bolt_datasets import open_table
from bolt_workflow.discovery.clusters import Cluster
from bolt_workflow.discovery.timeline import Timeline

DISCOVERY_FORMAT = 1
DECISIONS_FORMAT = 2
SUMMARY, ASSIGNMENTS, CLUSTERS = "discovery.json", "assignments.csv", "clusters.csv"
DECISIONS, PAGE, TIMELINE = "decisions.csv", "discovery.html", "timeline.csv"

#: A text on the map: x and y from 0 to 1, its cluster, and how it starts.
Point = tuple[float, float, int, str]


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

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Self:
        folder = Path(path).expanduser()
        if not (folder / SUMMARY).is_file():
            raise BoltError(f"{folder} was not made by `bolt discover`: it has no {SUMMARY}.")
        try:
            summary: dict[str, Any] = json.loads((folder / SUMMARY).read_bytes())
            if summary["format"] > DISCOVERY_FORMAT:
                raise BoltError(f"{folder} was made by a newer BOLT. Upgrade BOLT to open it.")
            clusters = [Cluster(**cluster) for cluster in summary["clusters"]]
            topics = [Topic(**topic) for topic in summary["topics"]]
            summary.setdefault("decisions_format", 1)
            dated = summary.get("timeline")
            summary["timeline"] = dated and Timeline.from_json(dated)
            keys = ("points", "rows", "text_column", "previous", "decisions_format", "timeline")
            return cls(folder, summary["classes"], clusters, topics, *(summary[k] for k in keys))
        except (ValueError, KeyError, TypeError) as error:
            raise BoltError(
                f"{folder / SUMMARY} is damaged ({first_line(error)}). "
                "Run `bolt discover` again, into another folder."
            ) from error

    @property
    def candidates(self) -> dict[int, Cluster]:
        return {cluster.cluster: cluster for cluster in self.clusters if cluster.is_new}

    def texts(self) -> Counter[tuple[int, str]]:
        """The rows of each pair of a cluster and a text, in the file's order."""
        table = open_table(self.folder / ASSIGNMENTS, text_column=self.text_column)
        counts: Counter[tuple[int, str]] = Counter()
        try:
            for batch in table.batches():
                counts.update(zip(map(int, batch.columns["cluster"]), batch.texts, strict=True))
        except (KeyError, ValueError):
            raise BoltError(f"{table.name} needs a number in 'cluster' on every row.") from None
        return counts
