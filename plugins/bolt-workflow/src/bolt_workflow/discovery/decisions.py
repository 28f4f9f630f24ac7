"""The reviewer's decisions, in a CSV file that a spreadsheet can edit too.

`decisions.csv` has a row for each new cluster. You can fill it in without the review page, or use
both. The page reads the file before each change, and keeps any columns that you add. A mistake is
reported with its row number.

- `cluster` is the cluster's id.
- `decision` is `accept`, `merge`, `ignore`, `split`, or empty. A further row with `remove` takes
  its `text` out, and one with `add` puts its `text`, from anywhere in the input, into its
  `cluster`.
- `name` is the class that accepted rows get. Clusters with the same name become one class.
- `into`, for a merge, is a known class or another cluster's id. Rows that are merged into a cluster
  are used only if that one is accepted. Where `9` is both a class and a cluster, write `class: 9`
  or `#9`.
- `widen` is `yes` to take in the similar texts that lie just outside the cluster. Only a whole
  cluster can be widened.
- `halves` lists the two parts into which the cluster can be split. After `split`, decide on each
  half in a row of its own. Texts that you added to the whole are in neither half.
- `size`, `text` and `format` are the number of rows, a typical text and the file's version.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from bolt_core.atomic import atomic_path
from bolt_core.errors import BoltError, unknown_name
from bolt_datasets import open_table, table_writer
from bolt_datasets.cells import tidy
from bolt_workflow.discovery.clusters import Cluster
from bolt_workflow.discovery.merge_targets import MergeTargets, Target
from bolt_workflow.discovery.stored import DECISIONS, DECISIONS_FORMAT, Placed, StoredDiscovery

_COLUMNS = ("cluster", "decision", "name", "into", "widen", "size", "text", "halves", "format")
_NEEDED = ("cluster", "decision", "name", "into")
_OF_CLUSTERS, _OF_TEXTS = ("accept", "merge", "ignore", "split"), ("remove", "add")
_YES, _NO = ("yes", "y", "x", "true", "1", "1.0"), ("", "no", "n", "false", "0", "0.0")
_LONGEST_NAME = 200

Row = dict[str, str]


@dataclass(frozen=True)
class Verdict:
    """The decision on a cluster, which is empty until made.

    A merge goes `into` one of the `MergeTargets`. To `widen` is to take the nearby texts too.
    """

    decision: str
    name: str
    into: str = ""
    widen: bool = False


@dataclass(frozen=True)
class Mark:
    """The decision on one text: `remove`, `add` to a `cluster`, or none."""

    decision: str = ""
    cluster: int | None = None


class Decisions:
    """A row for each new cluster, and one for each marked text. Added columns are kept.

    `clusters` holds the new clusters, each followed by its halves, and these by theirs.
    The verdict on a half counts only while the cluster above it is split.
    """

    def __init__(self, discovery: StoredDiscovery) -> None:
        self.path = discovery.folder / DECISIONS
        self.parts = discovery.parts
        self._first_format = discovery.decisions_format
        lineages = list(self._descend(list(discovery.candidates.values()), ()))
        self.clusters = {cluster.cluster: cluster for cluster, _ in lineages}
        self._above = {cluster.cluster: above for cluster, above in lineages}
        self.targets = MergeTargets(discovery.classes, self.clusters)
        self.verdicts = {
            id_: Verdict("ignore" if cluster.is_ignored else "", cluster.name)
            for id_, cluster in self.clusters.items()
        }
        self.marks: dict[str, Mark] = {}
        self._at_first = dict(self.verdicts)
        #: The rows as they were read, by cluster or by text.
        self._rows: dict[int | str, Row] = {}
        if self.path.exists():
            self._read()

    @property
    def is_edited(self) -> bool:
        has_notes = any(set(row) - set(_COLUMNS) for row in self._rows.values())
        return has_notes or bool(self.marks) or self.verdicts != self._at_first

    @property
    def shown(self) -> list[int]:
        """The new clusters, and the halves of those that are split."""
        return [id_ for id_ in self.clusters if self._shown_as(id_) == id_]

    def decide(self, cluster: int, verdict: Verdict) -> None:
        self._check_is_new(cluster)
        decision, name = verdict.decision.strip().casefold(), tidy(verdict.name)
        if decision and decision not in _OF_CLUSTERS:
            raise unknown_name("decision", decision, [*_OF_CLUSTERS, *_OF_TEXTS])
        if decision == "split" and cluster not in self.parts:
            raise BoltError(f"Cluster {cluster} has no halves to be split into.")
        if verdict.widen and (decision == "split" or self._above[cluster]):
            raise BoltError("Only a whole cluster can be widened, and not once it is split.")
        if len(name) > _LONGEST_NAME:
            raise BoltError(f"A name has at most {_LONGEST_NAME} characters.")
        into = tidy(verdict.into)
        if into and decision != "merge":
            raise BoltError("'into' goes with the decision 'merge' only.")
        if decision == "merge":
            into = self.targets.spelling(self.targets.find(into))
        name = name or self.clusters[cluster].name
        self.verdicts[cluster] = Verdict(decision, name, into, verdict.widen)
        self.merges_end(cluster)

    def mark(self, text: str, mark: Mark) -> None:
        if mark.decision == "add":
            self._check_is_new(mark.cluster)
        if mark.decision:
            self.marks[text] = mark
        else:
            self.marks.pop(text, None)

    def merges_end(self, cluster: int) -> Target:
        """The known class or the cluster at which a cluster's merges end, or else itself."""
        end: Target = cluster
        seen = set()
        while isinstance(end, int) and self.verdicts[end].decision == "merge":
            if end in seen:
                raise BoltError(f"Cluster {end} would be merged into itself.")
            seen.add(end)
            end = self.targets.find(self.verdicts[end].into)
        return end

    def label(self, cluster: int) -> str | None:
        """The class that a cluster's texts get. A merged one shares its target's fate."""
        if cluster not in self.verdicts or self._shown_as(cluster) != cluster:
            return None
        end = self.merges_end(cluster)
        if isinstance(end, str):
            return end
        is_accepted = self.verdicts[end].decision == "accept" and self._shown_as(end) == end
        return self.verdicts[end].name if is_accepted else None

    def is_ignored(self, cluster: int) -> bool:
        """A cluster that is split is ignored if both its halves are."""
        if self.verdicts[cluster].decision == "split":
            return all(self.is_ignored(half.cluster) for half in self.parts[cluster])
        return self.verdicts[cluster].decision == "ignore"

    def cluster_of(self, placed: Placed) -> int | None:
        """The cluster whose label a text gets, or None if the text is removed."""
        mark = self.marks.get(placed.text)
        return None if mark and mark.decision == "remove" else self.listed_in(placed)

    def listed_in(self, placed: Placed) -> int:
        """The cluster that lists a text, after splitting, widening and adding."""
        mark, near = self.marks.get(placed.text), self.verdicts.get(placed.near)
        if mark and mark.cluster is not None:
            return self._shown_as(mark.cluster)
        return placed.near if near and near.widen else self._shown_as(placed.part)

    def save(self) -> None:
        edited = {id_ for id_, verdict in self.verdicts.items() if verdict != self._at_first[id_]}
        kept = {*self.shown, *edited, *self._rows}
        rows = [self._cluster_row(id_) for id_ in self.clusters if id_ in kept]
        rows += map(self._text_row, self.marks)
        if not rows:
            return
        names = dict.fromkeys([*_COLUMNS, *(name for row in rows for name in row)])
        columns = {name: [row.get(name, "") for row in rows] for name in names}
        with atomic_path(self.path) as draft, table_writer(draft, quiet=True) as writer:
            writer.write({**columns, "format": [DECISIONS_FORMAT] * len(rows)})

    def _descend(
        self, clusters: list[Cluster], above: tuple[int, ...]
    ) -> Iterator[tuple[Cluster, tuple[int, ...]]]:
        """Each cluster and part, with the ids of those that hold it, the largest first."""
        for each in clusters:
            yield each, above
            yield from self._descend(self.parts.get(each.cluster, []), (*above, each.cluster))

    def _shown_as(self, cluster: int) -> int:
        """A part is hidden in the first cluster above it that is not split."""
        for id_ in self._above.get(cluster, ()):
            if self.verdicts[id_].decision != "split":
                return id_
        return cluster

    def _check_is_new(self, cluster: int | None) -> None:
        if cluster not in self.clusters:
            raise BoltError(f"Cluster {cluster} is not one of this discovery's new clusters.")

    def _cluster_row(self, id_: int) -> Row:
        verdict, halves = self.verdicts[id_], self.parts.get(id_, [])
        return {
            **self._rows.get(id_, {}),
            **vars(verdict),
            "cluster": str(id_),
            "widen": "yes" if verdict.widen else "",
            "size": str(self.clusters[id_].size),
            "text": self.clusters[id_].typical[0],
            "halves": " | ".join(f"#{half.cluster} {half.name} ({half.size})" for half in halves),
        }

    def _text_row(self, text: str) -> Row:
        mark = self.marks[text]
        cluster = {} if mark.cluster is None else {"cluster": str(mark.cluster)}
        return {**self._rows.get(text, {}), **cluster, "decision": mark.decision, "text": text}

    def _read(self) -> None:
        batch = open_table(self.path, text_column="text").read()
        columns = {
            name.casefold() if name.casefold() in _COLUMNS else name: cells
            for name, cells in batch.columns.items()
        }
        if missing := [name for name in _NEEDED if name not in columns]:
            raise BoltError(f"{self.path} has no column '{missing[0]}'.")
        rows = zip(batch.row_numbers, batch.texts, *columns.values(), strict=True)
        for number, text, *cells in rows:
            try:
                self._read_row(dict(zip(columns, cells, strict=True)), text)
            except BoltError as error:
                raise BoltError(f"Row {number} of {self.path}: {error}") from None

    def _read_row(self, row: Row, text: str) -> None:
        version = _whole_number(row.get("format", "").strip() or str(self._first_format), "format")
        if version > DECISIONS_FORMAT:
            raise BoltError("A newer BOLT wrote it. Upgrade BOLT to open it.")
        if (decision := row["decision"].strip().casefold()) in _OF_TEXTS:
            to = _whole_number(row["cluster"], "cluster") if decision == "add" else None
            if self.marks.get(text, mark := Mark(decision, to)) != mark:
                raise BoltError("Its text has another decision in an earlier row.")
            self._rows[text] = row
            self.mark(text, mark)
            return
        cluster = _whole_number(row["cluster"], "cluster")
        if cluster in self._rows:
            raise BoltError(f"Cluster {cluster} has a row already.")
        self._rows[cluster] = row
        into = self.targets.migrated(tidy(row["into"])) if version == 1 else row["into"]
        self.decide(cluster, Verdict(decision, row["name"], into, _is_yes(row.get("widen", ""))))


def _whole_number(cell: str, column: str) -> int:
    try:
        return int(cell.strip().removeprefix("#").removesuffix(".0"))
    except ValueError:
        raise BoltError(f"'{column}' must be a whole number, not '{cell[:40]}'.") from None


def _is_yes(cell: str) -> bool:
    word = cell.strip().casefold()
    if word not in _YES + _NO:
        raise BoltError(f"'widen' must be 'yes' or empty, not '{cell[:40]}'.")
    return word in _YES
