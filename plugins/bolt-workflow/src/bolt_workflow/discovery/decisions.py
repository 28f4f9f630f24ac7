"""The reviewer's decisions, in a CSV file that a spreadsheet can edit too."""

from dataclasses import dataclass

from bolt_core.atomic import atomic_path
from bolt_core.errors import BoltError, unknown_name
from bolt_datasets import open_table, table_writer
from bolt_datasets.cells import tidy
from bolt_workflow.discovery.merge_targets import MergeTargets
from bolt_workflow.discovery.stored import DECISIONS, DECISIONS_FORMAT, StoredDiscovery

_COLUMNS = ("cluster", "decision", "name", "into", "size", "text", "format")
_NEEDED = ("cluster", "decision", "name", "into")
_CHOICES = ("accept", "merge", "ignore")
_REMOVE = "remove"
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Verdict:
    """`decision` is empty until made. A merge goes `into` one of the `MergeTargets`."""

    decision: str
    name: str
    into: str = ""


class Decisions:
    """A row for each candidate, and one for each removed text. Added columns are kept."""

    def __init__(self, discovery: StoredDiscovery) -> None:
        self.path = discovery.folder / DECISIONS
        self._candidates = discovery.candidates
        self.targets = MergeTargets(discovery.classes, self._candidates)
        self._first_format = discovery.decisions_format
        self._rows: dict[int, dict[str, str]] = {}
        self._removed: dict[str, dict[str, str]] = {}
        self.verdicts = {
            id_: Verdict("ignore" if candidate.is_ignored else "", candidate.name)
            for id_, candidate in self._candidates.items()
        }
        self._at_first = dict(self.verdicts)
        if self.path.exists():
            self._read()

    @property
    def is_edited(self) -> bool:
        has_notes = any(set(row) - set(_COLUMNS) for row in self._rows.values())
        return has_notes or bool(self._removed) or self.verdicts != self._at_first

    @property
    def removed(self) -> set[str]:
        return set(self._removed)

    def decide(self, cluster: int, verdict: Verdict) -> None:
        if cluster not in self._candidates:
            raise BoltError(f"Cluster {cluster} is not one of this discovery's new clusters.")
        decision, name = verdict.decision.strip().casefold(), tidy(verdict.name)
        if decision and decision not in _CHOICES:
            raise unknown_name("decision", decision, [*_CHOICES, _REMOVE])
        if len(name) > _LONGEST_NAME:
            raise BoltError(f"A name has at most {_LONGEST_NAME} characters.")
        into = tidy(verdict.into)
        if into and decision != "merge":
            raise BoltError("'into' goes with the decision 'merge' only.")
        if decision == "merge":
            into = self.targets.spelling(self.targets.find(into))
        self.verdicts[cluster] = Verdict(decision, name or self._candidates[cluster].name, into)
        self.label(cluster)

    def set_removed(self, cluster: int, text: str, is_removed: bool) -> None:
        if is_removed:
            self._removed.setdefault(
                text, {"cluster": str(cluster), "decision": _REMOVE, "text": text}
            )
        else:
            self._removed.pop(text, None)

    def label(self, cluster: int) -> str | None:
        """The class that a candidate's rows get. A merged one shares its target's fate."""
        seen = {cluster}
        while (verdict := self.verdicts[cluster]).decision == "merge":
            target = self.targets.find(verdict.into)
            if isinstance(target, str):
                return target
            cluster = target
            if cluster in seen:
                raise BoltError(f"Cluster {cluster} would be merged into itself.")
            seen.add(cluster)
        return verdict.name if verdict.decision == "accept" else None

    def save(self) -> None:
        rows = [
            {
                **self._rows.get(id_, {}),
                **vars(self.verdicts[id_]),
                "cluster": str(id_),
                "size": str(candidate.size),
                "text": candidate.typical[0],
            }
            for id_, candidate in self._candidates.items()
        ] + list(self._removed.values())
        if not rows:
            return
        names = dict.fromkeys([*_COLUMNS, *(name for row in rows for name in row)])
        columns = {name: [row.get(name, "") for row in rows] for name in names}
        with atomic_path(self.path) as draft, table_writer(draft, quiet=True) as writer:
            writer.write({**columns, "format": [DECISIONS_FORMAT] * len(rows)})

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

    def _read_row(self, row: dict[str, str], text: str) -> None:
        version = _whole_number(row.get("format", "").strip() or str(self._first_format), "format")
        if version > DECISIONS_FORMAT:
            raise BoltError("A newer BOLT wrote it. Upgrade BOLT to open it.")
        if row["decision"].strip().casefold() == _REMOVE:
            self._removed[text] = row
            return
        cluster = _whole_number(row["cluster"], "cluster")
        if cluster in self._rows:
            raise BoltError(f"Cluster {cluster} has a row already.")
        self._rows[cluster] = row
        into = self.targets.migrated(tidy(row["into"])) if version == 1 else row["into"]
        self.decide(cluster, Verdict(row["decision"], row["name"], into))


def _whole_number(cell: str, column: str) -> int:
    try:
        return int(cell.strip().removesuffix(".0"))
    except ValueError:
        raise BoltError(f"'{column}' must be a whole number, not '{cell[:40]}'.") from None
