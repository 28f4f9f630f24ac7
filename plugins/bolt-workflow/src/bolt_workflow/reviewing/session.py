"""A discovery under review: its texts in memory, and its decisions on disk."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

from bolt_core.errors import BoltError
from bolt_datasets.cells import plain_text, tidy
from bolt_workflow.discovery.decisions import Decisions
from bolt_workflow.discovery.stored import SUMMARY, StoredDiscovery

_TEXTS_A_PAGE, _CHARACTERS_SHOWN = 100, 2_000


class Session:
    def __init__(self, discovery: StoredDiscovery) -> None:
        self.discovery = discovery
        self._lock = Lock()
        self._made_at = self._summary_time()
        described = {cluster.cluster: cluster for cluster in discovery.clusters}
        self._texts = [
            (cluster, text, count, described[cluster].kind_of(text) if cluster in described else "")
            for (cluster, text), count in discovery.texts().items()
        ]
        # Typical, then borderline, then the rest with the commonest first.
        self._texts.sort(key=lambda entry: (entry[3], entry[2]), reverse=True)
        self._folded = [text.casefold() for _, text, *_ in self._texts]
        self._members: dict[int, list[int]] = defaultdict(list)
        for index, (cluster, *_) in enumerate(self._texts):
            self._members[cluster].append(index)

    @contextmanager
    def decisions(self) -> Iterator[Decisions]:
        """Read afresh each time, since a spreadsheet may have changed the file."""
        with self._lock:
            if self._summary_time() != self._made_at:
                raise BoltError("The discovery was run again. Start `bolt review` again.")
            yield Decisions(self.discovery)

    def texts(self, cluster: int | None, search: str, offset: int) -> dict[str, Any]:
        """A page of a cluster's distinct texts, or of everyone's that hold `search`."""
        if cluster is not None:
            found = self._members.get(cluster, [])
        else:
            wanted = plain_text(tidy(search)).casefold()
            found = [index for index, text in enumerate(self._folded) if wanted in text]
        with self.decisions() as decisions:
            removed = decisions.removed
        shown = [(index, *self._texts[index]) for index in found[offset : offset + _TEXTS_A_PAGE]]
        return {
            "total": len(found),
            "texts": [
                {
                    "id": index,
                    "cluster": id_,
                    "text": text[:_CHARACTERS_SHOWN],
                    "count": count,
                    "kind": kind,
                    "removed": text in removed,
                }
                for index, id_, text, count, kind in shown
            ],
        }

    def set_removed(self, index: int, is_removed: bool) -> None:
        if not 0 <= index < len(self._texts) or (
            self._texts[index][0] not in self.discovery.candidates
        ):
            raise BoltError("That text is not in a new cluster.")
        cluster, text, *_ = self._texts[index]
        with self.decisions() as decisions:
            decisions.set_removed(cluster, text, is_removed)
            decisions.save()

    def _summary_time(self) -> int:
        return (self.discovery.folder / SUMMARY).stat().st_mtime_ns
