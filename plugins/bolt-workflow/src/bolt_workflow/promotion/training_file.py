"""The labelled rows, enlarged by the accepted clusters."""

import logging
from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

from bolt_core.errors import BoltError
from bolt_datasets import Table
from bolt_workflow.discovery.decisions import Decisions
from bolt_workflow.discovery.stored import StoredDiscovery
from bolt_workflow.seeds import with_names

SOURCE_COLUMN, GIVEN, CLUSTERING = "label_source", "given", "clustering"

logger = logging.getLogger("bolt")


@dataclass(frozen=True, eq=False)
class TrainingFile:
    """The user's rows as typed, then the added ones, which start at `first_added`."""

    columns: dict[str, list[Any]]
    texts: list[str]
    labels: list[str | None]
    first_added: int

    @classmethod
    def enlarge(cls, table: Table, discovery: StoredDiscovery, unknown_label: str | None) -> Self:
        """A text is added once, and never overrules a label that the user gave it."""
        old = with_names(table.read(quiet=True), table.text_columns[-1], unknown_label)
        labelled = {text for text, label in zip(old.texts, old.labels, strict=True) if label}
        added = {t: label for t, label in _reviewed(discovery).items() if t not in labelled}
        if not added:
            raise BoltError(f"{table.name} already labels every accepted text.")
        columns = {name: [*cells, *[None] * len(added)] for name, cells in old.columns.items()}
        sources = [source or GIVEN for source in old.columns.get(SOURCE_COLUMN, [""] * len(old))]
        columns[SOURCE_COLUMN] = sources + [CLUSTERING] * len(added)
        # With the other text columns empty, the last one reads back as the whole text.
        columns[table.text_columns[-1]][len(old) :] = added
        columns[str(table.label_column)][len(old) :] = added.values()
        return cls(columns, [*old.texts, *added], [*old.labels, *added.values()], len(old))

    @classmethod
    def first(cls, discovery: StoredDiscovery) -> Self:
        """The accepted clusters alone."""
        added = _reviewed(discovery)
        texts, labels = list(added), list(added.values())
        columns = {"text": texts, "label": labels, SOURCE_COLUMN: [CLUSTERING] * len(added)}
        return cls(columns, texts, [*labels], 0)

    @property
    def added(self) -> dict[str, int]:
        return dict(Counter(map(str, self.labels[self.first_added :])).most_common())

    @property
    def is_clustered(self) -> list[bool]:
        return [source == CLUSTERING for source in self.columns[SOURCE_COLUMN]]


def _reviewed(discovery: StoredDiscovery) -> dict[str, str]:
    decisions = Decisions(discovery)
    labels = {id_: label for id_ in decisions.shown if (label := decisions.label(id_))}
    if not labels:
        raise BoltError(
            f"No cluster is accepted yet. Run `bolt review {discovery.folder}`, "
            f"or fill in {decisions.path}."
        )
    clusters = [(placed.text, decisions.cluster_of(placed)) for placed in discovery.placed()]
    _warn_of_unused(decisions, dict(clusters))
    _warn_of_other_case(set(labels.values()), discovery.classes)
    return {text: labels[id_] for text, id_ in clusters if id_ in labels}


def _warn_of_unused(decisions: Decisions, clusters: dict[str, int | None]) -> None:
    shown, holding_texts = set(decisions.shown), set(clusters.values())
    for id_, verdict in decisions.verdicts.items():
        if id_ not in shown and verdict.decision in ("accept", "merge"):
            logger.warning("Cluster %d is not used: it is half of one that is not split.", id_)
        elif verdict.decision == "merge" and not decisions.label(id_):
            logger.warning("Cluster %d is left out: %s is not accepted.", id_, verdict.into)
        elif verdict.decision == "split" and id_ in holding_texts:
            logger.warning("The texts added to cluster %d are left out: add them to a half.", id_)
    if strays := decisions.marks.keys() - clusters.keys():
        logger.warning("%s: %d removed or added texts match no row.", decisions.path, len(strays))


def _warn_of_other_case(labels: set[str], classes: list[str]) -> None:
    spellings = {name.casefold(): name for name in classes}
    for label in sorted(labels - set(classes)):
        if (other := spellings.setdefault(label.casefold(), label)) != label:
            logger.warning("'%s' and '%s' differ only in case, and are two classes.", label, other)
