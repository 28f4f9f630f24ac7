"""A discovery under review: its texts in memory, and its decisions on disk."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cached_property
from threading import Lock
from typing import Any

from bolt_core.errors import BoltError
from bolt_datasets.cells import plain_text, text_key, tidy
from bolt_workflow.discovery.decisions import Decisions, Mark, Verdict
from bolt_workflow.discovery.page import overview
from bolt_workflow.discovery.page.listing import CHARACTERS_SHOWN, Listing
from bolt_workflow.discovery.stored import SUMMARY, StoredDiscovery
from bolt_workflow.journal import Journal

_TEXTS_A_PAGE = 100


class Session:
    """A change is on disk before it is answered, with the verdicts and the change to `undo` it."""

    def __init__(self, discovery: StoredDiscovery) -> None:
        self._discovery = discovery
        self._lock = Lock()
        self._made_at = self._summary_time()
        self._listing = Listing(discovery, Decisions(discovery))
        self._journal: Journal[int | str, Verdict | Mark] = Journal()

    def overview(self) -> dict[str, Any]:
        folder = shlex.quote(str(self._discovery.folder))
        inputs = " --model MODEL --labeled LABELLED.csv" if self._discovery.classes else ""
        with self._latest():
            shown = overview(self._discovery, self._listing)
        return {**shown, "next_command": f"bolt promote {folder}{inputs} -o NEW-MODEL"}

    def texts(
        self, cluster: int | None, search: str, offset: int, at: int | None
    ) -> dict[str, Any]:
        """A page of a cluster's texts, or of all that hold `search`.

        It is the page with the text whose id is `at`, or else the nearest to `offset`.
        """
        with self._latest():
            if cluster is None:
                wanted = text_key(plain_text(tidy(search)))
                found = [id_ for id_, text in enumerate(self._searchable) if wanted in text]
            else:
                found = self._listing.members(cluster)
            position = found.index(at) if at in found else min(offset, max(len(found) - 1, 0))
            start = position - position % _TEXTS_A_PAGE
            entries = list(map(self._listing.entry, found[start : start + _TEXTS_A_PAGE]))
        return {"total": len(found), "offset": start, "texts": entries}

    def rest(self, id_: int) -> str:
        """What a page of texts leaves out of a long one."""
        return self._text(id_)[CHARACTERS_SHOWN:]

    def decide(self, cluster: int, fields: dict[str, Any]) -> dict[str, Any]:
        """Fields that are left out stay as the file has them."""
        with self._latest() as decisions:
            old = decisions.verdicts.get(cluster, Verdict("", ""))
            decisions.decide(cluster, replace(old, **fields))
            answer = self._saved(decisions, {name: getattr(old, name) for name in fields})
            self._journal.changes.append((cluster, old, decisions.verdicts[cluster]))
            return answer

    def mark(self, id_: int, mark: Mark) -> dict[str, Any]:
        text = self._text(id_)
        with self._latest() as decisions:
            old = decisions.marks.get(text, Mark())
            decisions.mark(text, mark)
            answer = self._saved(decisions, asdict(old))
            self._journal.changes.append((text, old, mark))
            return answer

    def restore(self) -> None:
        """Put back the decisions that were lost when a spreadsheet saved an older copy."""
        with self._latest():
            pass

    @contextmanager
    def _latest(self) -> Iterator[Decisions]:
        """Read the decisions afresh, since a spreadsheet may have changed the file."""
        with self._lock:
            if self._summary_time() != self._made_at:
                raise BoltError("The discovery was run again. Start `bolt review` again.")
            self._listing.follow(self._restored())
            yield self._listing.decisions

    def _restored(self) -> Decisions:
        decisions = Decisions(self._discovery)
        unmarked = {key: Mark() for key, _, _ in self._journal.changes}
        if not (lost := self._journal.lost(unmarked | decisions.marks | decisions.verdicts)):
            return decisions
        try:
            for key, value in lost.items():
                if isinstance(value, Mark):
                    decisions.mark(str(key), value)
                else:
                    decisions.decide(int(key), value)
        except BoltError:
            # The copy has a merge that would form a circle with ours, and it is the later word.
            return Decisions(self._discovery)
        decisions.save()
        return decisions

    def _saved(self, decisions: Decisions, undo: dict[str, Any]) -> dict[str, Any]:
        decisions.save()
        self._listing.follow(decisions)
        return {"verdicts": self._listing.verdicts(), "undo": undo}

    @cached_property
    def _searchable(self) -> list[str]:
        return [text_key(placed.text) for placed in self._listing.placed]

    def _text(self, id_: int) -> str:
        if not 0 <= id_ < len(self._listing.placed):
            raise BoltError(f"This discovery has no text {id_}.")
        return self._listing.placed[id_].text

    def _summary_time(self) -> int:
        return (self._discovery.folder / SUMMARY).stat().st_mtime_ns
