"""A batch's distinct texts, listed under the clusters where the decisions put them."""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from typing import Any

from bolt_workflow.discovery.decisions import Decisions, Mark
from bolt_workflow.discovery.stored import StoredDiscovery

CHARACTERS_SHOWN = 1_000
_KINDS_IN_ORDER = ("typical", "borderline", "added", "nearby", "")


@dataclass
class _Tally:
    """The `texts` that take a cluster's label, their `rows`, and what widening would bring."""

    texts: int = 0
    rows: int = 0
    removed: int = 0
    nearby: int = 0


class Listing:
    """A text's id is its position in `placed`, which has the commonest first."""

    def __init__(self, discovery: StoredDiscovery, decisions: Decisions) -> None:
        self._rows = discovery.placed()
        self.placed = [placed for placed, _ in self._rows.most_common()]
        self._clusters = {c.cluster: c for c in discovery.clusters} | decisions.clusters
        self._arrangement: object = None
        self.follow(decisions)

    def follow(self, decisions: Decisions) -> None:
        """Take the latest decisions. Most of them move no text, and then need no counting."""
        self.decisions = decisions
        widened = [id_ for id_, verdict in decisions.verdicts.items() if verdict.widen]
        arrangement = (decisions.shown, widened, dict(decisions.marks))
        if arrangement == self._arrangement:
            return
        self._arrangement = arrangement
        self._members: dict[int, list[int]] = defaultdict(list)
        self._tallies: dict[int, _Tally] = defaultdict(_Tally)
        for id_, placed in enumerate(self.placed):
            cluster = decisions.listed_in(placed)
            self._members[cluster].append(id_)
            tally = self._tallies[cluster]
            if decisions.cluster_of(placed) is None:
                tally.removed += 1
            else:
                tally.texts += 1
                tally.rows += self._rows[placed]
        unmarked = Counter(each.near for each in self.placed if each.text not in decisions.marks)
        for cluster, texts in unmarked.items():
            self._tallies[cluster].nearby = texts

    def verdicts(self) -> dict[int, dict[str, Any]]:
        """The verdict on each cluster that is shown, with its label and its counts."""
        decisions = self.decisions
        return {
            id_: {
                **asdict(decisions.verdicts[id_]),
                **asdict(self._tallies[id_]),
                "label": decisions.label(id_),
            }
            for id_ in decisions.shown
        }

    def members(self, cluster: int) -> list[int]:
        """The ids of a cluster's texts, with those that tell most about it first."""
        ids = self._members.get(cluster, [])
        return sorted(ids, key=lambda id_: _KINDS_IN_ORDER.index(self._kind(id_, cluster)))

    def entry(self, id_: int) -> dict[str, Any]:
        """A text as the page lists it."""
        placed = self.placed[id_]
        cluster = self.decisions.listed_in(placed)
        return {
            "id": id_,
            "cluster": cluster,
            "text": placed.text[:CHARACTERS_SHOWN],
            "is_cut": len(placed.text) > CHARACTERS_SHOWN,
            "count": self._rows[placed],
            "kind": self._kind(id_, cluster),
            "mark": self.decisions.marks.get(placed.text, Mark()).decision,
        }

    def _kind(self, id_: int, cluster: int) -> str:
        placed = self.placed[id_]
        if (mark := self.decisions.marks.get(placed.text)) and mark.decision == "add":
            return "added"
        if cluster not in self._clusters:
            return ""
        return "nearby" if cluster == placed.near else self._clusters[cluster].kind_of(placed.text)
