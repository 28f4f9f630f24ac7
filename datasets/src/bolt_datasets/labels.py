"""Checks on the labels of a user's file."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

from bolt_core.errors import unknown_name
from bolt_datasets.cells import tidy

#: The label of a text of no class, unless the user names another.
NONE_OF_THESE = "none of these"


def as_label(name: str) -> str | None:
    """The label in a tidy cell. Spreadsheets and phones capitalise "none of these" unasked."""
    return NONE_OF_THESE if name.casefold() == NONE_OF_THESE else name or None


def look_alike_labels(labels: Iterable[str | None]) -> list[list[str]]:
    """Groups that differ only in case, spacing or a final full stop, most frequent first."""
    groups = defaultdict(list)
    for label, _ in Counter(filter(None, labels)).most_common():
        folded = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        groups["".join(folded.replace("_", " ").split())].append(label)
    return [group for group in groups.values() if len(group) > 1]


def check_unknown_label(unknown_label: str | None, labels: Iterable[str | None]) -> str | None:
    """The label as the reader spells it. One that no row has is an error."""
    present = set(filter(None, labels))
    if unknown_label is None:
        return NONE_OF_THESE if NONE_OF_THESE in present else None
    if (label := as_label(tidy(unknown_label))) not in present:
        raise unknown_name("label", unknown_label, present, "--unknown-label matches no row.")
    return label
