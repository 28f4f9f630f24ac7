"""What a file of labels holds, and how to fit a model on it."""

import shlex
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from bolt_datasets import Table
from bolt_datasets.labels import NONE_OF_THESE
from bolt_workflow.labelling.sheet import Sheet


@dataclass(frozen=True)
class Labels:
    """A summary of the file that `label` wrote.

    Attributes:
        path: The file.
        classes: How many texts each class has.
        none_of_these, skipped, waiting: How many texts are of no class, were skipped, and still
            wait for a label.
        command: The command that fits a model on the file, or None until it has two classes.

    Example:
        >>> from bolt_workflow import label
        >>> labels = label("inbox.csv", out="labels.csv", table=5, encoder="tfidf")
        >>> labels.classes, labels.waiting
        ({}, 5)
    """

    path: Path
    classes: dict[str, int]
    none_of_these: int
    skipped: int
    waiting: int
    command: str | None

    @classmethod
    def of(cls, sheet: Sheet, inbox: Table, *, is_named: bool) -> Self:
        """`is_named` says that the user has chosen the inbox's text columns."""
        entries = sheet.distinct()
        sizes = Counter(entry.label for entry in entries)
        skipped = sum(not entry.label and entry.status == "skipped" for entry in entries)
        none, unlabelled = sizes.pop(NONE_OF_THESE, 0), sizes.pop("", 0)
        words = ["bolt", "fit", str(sheet.path), "-o", "model"]
        if inbox.path:
            words += ["--unlabeled", str(inbox.path)]
            words += [f"--unlabeled-text-column={name}" for name in inbox.text_columns if is_named]
        command = shlex.join(words) if len(sizes) > 1 else None
        return cls(sheet.path, dict(sizes), none, skipped, unlabelled - skipped, command)
