"""Checks on the labels of a user's file.

- Labels such as `NA`, `007` and `yes` stay as they were typed, apart from spaces at either end. The
  number 7.0 from a workbook or a data frame is the label `7`.
- A row without a label counts as an unlabelled text.
- The label `none of these`, in any letter case, marks a text of no class. `--unknown-label` names
  another label in its place.
- `Billing` and `billing` are two classes, and cause a warning.
- A list of one label, as annotation tools write it, is that label. An empty list is no label, and a
  row with several labels is an error.
"""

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
    """Find labels that differ only in case, spacing, underscores or a final full stop.

    Args:
        labels: Each row's label, or None.

    Returns:
        The groups of such labels, each with its most frequent spelling first.

    Example:
        >>> from bolt_datasets import look_alike_labels
        >>> look_alike_labels(["Billing", "billing", "billing", "refund"])
        [['billing', 'Billing']]
    """
    groups = defaultdict(list)
    for label, _ in Counter(filter(None, labels)).most_common():
        folded = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        groups["".join(folded.replace("_", " ").split())].append(label)
    return [group for group in groups.values() if len(group) > 1]


def check_unknown_label(unknown_label: str | None, labels: Iterable[str | None]) -> str | None:
    """Find the label that marks texts of no class.

    Args:
        unknown_label: The label that the user named, or None for "none of these". It is an error to
            name one that no row has.
        labels: Each row's label, or None.

    Returns:
        The label as the rows spell it, or None if no row is marked.

    Example:
        >>> from bolt_datasets import check_unknown_label
        >>> check_unknown_label(None, ["refund", "none of these"])
        'none of these'
    """
    present = set(filter(None, labels))
    if unknown_label is None:
        return NONE_OF_THESE if NONE_OF_THESE in present else None
    if (label := as_label(tidy(unknown_label))) not in present:
        raise unknown_name("label", unknown_label, present, "--unknown-label matches no row.")
    return label
