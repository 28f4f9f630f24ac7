"""The labelled rows, enlarged by the accepted clusters.

`bolt promote -o model-2` writes the old and new rows to `model-2-training.csv`, which is the
`--labeled` file of the next round. Its column `label_source` is `given` or `clustering`. A text is
added once, and never overrules a class that you gave it. A text that you marked with the unknown
label joins a new class whose cluster holds it, unless you remove it in the review. A second
`bolt promote` replaces this file only if you have not edited it.
"""

import logging
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Self

from bolt_core.errors import BoltError
from bolt_datasets import Table, check_unknown_label
from bolt_workflow.discovery.decisions import Decisions
from bolt_workflow.discovery.stored import StoredDiscovery
from bolt_workflow.seeds import with_names

SOURCE_COLUMN, GIVEN, CLUSTERING = "label_source", "given", "clustering"

logger = logging.getLogger("bolt")


@dataclass(frozen=True, eq=False)
class TrainingFile:
    """The user's rows as typed, then the added ones. `given` has the former's earlier labels.

    `traffic` has every text of the discovery, accepted or not.
    """

    columns: dict[str, list[Any]]
    texts: list[str]
    labels: list[str | None]
    given: list[str | None]
    traffic: list[str]
    has_unknown: bool = False

    @classmethod
    def enlarge(cls, table: Table, discovery: StoredDiscovery, unknown_label: str | None) -> Self:
        """A text is added once, and never overrules a class that the user gave it.

        A text of none of the old classes may be of a new one, and would teach its rejection.
        """
        old = with_names(table.read(quiet=True), table.text_columns[-1], unknown_label)
        reviewed, traffic = _reviewed(discovery)
        pairs = list(zip(old.texts, old.labels, strict=True))
        labelled = {text for text, label in pairs if label}
        added = {text: label for text, label in reviewed.items() if text not in labelled}
        marker = check_unknown_label(unknown_label, old.labels)
        new_classes = set(reviewed.values()) - set(old.labels)
        claimed = {
            row: reviewed[text]
            for row, (text, label) in enumerate(pairs)
            if label and label == marker and reviewed.get(text) in new_classes
        }
        if not added and not claimed:
            raise BoltError(f"{table.name} already labels every accepted text, so nothing is new.")
        columns = {name: [*cells, *[None] * len(added)] for name, cells in old.columns.items()}
        sources = [source or GIVEN for source in old.columns.get(SOURCE_COLUMN, [""] * len(old))]
        columns[SOURCE_COLUMN] = sources + [CLUSTERING] * len(added)
        # With the other text columns empty, the last one reads back as the whole text.
        columns[table.text_columns[-1]][len(old) :] = added
        columns[str(table.label_column)][len(old) :] = added.values()
        labels = [*old.labels, *added.values()]
        for row, label in claimed.items():
            labels[row] = columns[str(table.label_column)][row] = label
            columns[SOURCE_COLUMN][row] = CLUSTERING
        has_unknown = marker in set(filter(None, labels))
        return cls(columns, [*old.texts, *added], labels, old.labels, traffic, has_unknown)

    @classmethod
    def first(cls, discovery: StoredDiscovery) -> Self:
        """The accepted clusters alone."""
        added, traffic = _reviewed(discovery)
        texts, labels = list(added), list(added.values())
        columns = {"text": texts, "label": labels, SOURCE_COLUMN: [CLUSTERING] * len(added)}
        return cls(columns, texts, [*labels], [], traffic)

    @property
    def added(self) -> dict[str, int]:
        gained = (str(new) for new, old in zip_longest(self.labels, self.given) if new != old)
        return dict(Counter(gained).most_common())

    @property
    def is_clustered(self) -> list[bool]:
        return [source == CLUSTERING for source in self.columns[SOURCE_COLUMN]]


def _reviewed(discovery: StoredDiscovery) -> tuple[dict[str, str], list[str]]:
    """The label of each accepted text, and all the texts."""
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
    accepted = {text: labels[id_] for text, id_ in clusters if id_ in labels}
    return accepted, [text for text, _ in clusters]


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
