"""What a page has changed in a file, so that an older copy saved over it loses nothing.

If a spreadsheet saves an older copy of the file while the page is being served, your edits stay,
and the page's changes that the copy lacks are put back. So undo your latest change on the page, and
not by deleting it from the file.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


@dataclass(frozen=True)
class Journal(Generic[K, V]):
    """Each change, as a row's key and its values before and after. None stands for no row."""

    changes: list[tuple[K, V | None, V]] = field(default_factory=list)

    def lost(self, found: Mapping[K, V]) -> dict[K, V]:
        """The latest values of the rows that a file lacks because it is an older copy.

        The file is taken for a copy of the version that it is most like. Where it differs from
        that version, someone has edited it on purpose.
        """
        since, likeness, best = len(self.changes), 0, 0
        for at, (key, before, after) in reversed(list(enumerate(self.changes))):
            if found.get(key) == before != after:
                likeness += 1
            elif before is None or found.get(key) == after != before:
                likeness -= 1
            if likeness > best:
                since, best = at, likeness
        copied = {key: before for key, before, _ in reversed(self.changes[since:])}
        latest = {key: after for key, _, after in self.changes[since:]}
        return {key: new for key, new in latest.items() if found.get(key) == copied[key] != new}
