"""Finds, names and adds the columns of a table.

Columns are found by their names, in any letter case. `--text-column` and `--label-column` name
others. If two columns fit equally well, or none does, the error lists the columns.

- The text is in `text`, `sentence`, `utterance` or `message`. Failing those, it is in their
  plurals, or in `body`, `content`, `query`, `question`, `description`, `comment`, `review`,
  `feedback`, `tweet`, `document`, `message text`, `ticket text`, `文本` or `内容`.
- The label is in `label`, `intent`, `category` or `class`. Failing those, it is in `labels`,
  `intents`, `categories`, `topic`, `tag`, `target`, `标签` or `类别`.

A `title` or `subject` column is read too, and goes before the text on a line of its own.
`--text-column body` reads only that column. Repeat the option to join several columns with line
breaks. Columns with no name or a repeated name are kept, as `column_3` or `note_2`.

Models see each text trimmed, in Unicode's NFC form, and with plain quotes, dashes and spaces.
Output files keep the original.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import count
from typing import Any

from bolt_core.errors import BoltError
from bolt_datasets.cells import tidy

Columns = dict[str, list[Any]]
#: This type names the text's column, or several columns to join. None finds it by its name.
TextColumn = str | Sequence[str] | None

#: Where web services put the rows of a reply.
ROW_KEYS = {"data", "items", "records", "results", "rows"}

_MOST_COLUMNS_LISTED = 15
_LONGEST_NAME_SHOWN = 40
_SEPARATORS = re.compile(r"[\s_-]+")

# A name of the second rank counts only where the file has none of the first.
_USUAL_NAMES: dict[str, Sequence[set[str]]] = {
    "text": (
        {"text", "sentence", "utterance", "message"},
        {"texts", "sentences", "utterances", "messages", "body", "content", "query", "question"}
        | {"description", "comment", "review", "feedback", "tweet", "document"}
        | {"message text", "ticket text", "文本", "内容"},
    ),
    "title": ({"title", "subject"},),
    "date": (
        {"date", "created at", "createdat", "created", "timestamp", "datetime", "datum", "日期"},
        {"created on", "created date", "creation date", "date created", "date received", "day"}
        | {"received", "received at", "sent at", "submitted at", "opened at", "time"},
    ),
    "label": (
        {"label", "intent", "category", "class"},
        {"labels", "intents", "categories", "topic", "tag", "target", "标签", "类别"},
    ),
}


class TextColumnError(BoltError):
    """The text's column could not be chosen."""


@dataclass(frozen=True)
class Role:
    """A text, title, label or date column: one that the user `named`, or with a usual name."""

    kind: str
    named: str | None = None

    def matches(self, names: Sequence[str]) -> list[str]:
        if self.named is not None and self.named in names:
            return [name for name in names if name == self.named]
        ranks = _USUAL_NAMES[self.kind] if self.named is None else [{_fold(self.named)}]
        found = ([name for name in names if _fold(name) in rank] for rank in ranks)
        return next(filter(None, found), [])

    def is_sure_of(self, names: Sequence[str]) -> bool:
        """Whether one of `names` is the user's own choice, or a usual name of the first rank."""
        likeliest = _USUAL_NAMES[self.kind][0] if self.named is None else {_fold(self.named)}
        return not likeliest.isdisjoint(map(_fold, names))

    def choose(self, source: str, names: Sequence[str], taken: Sequence[str] = ()) -> str:
        matches = self.matches([name for name in names if name not in taken])
        if len(matches) == 1:
            return matches[0]
        advice = f"Choose one with --{self.kind}-column."
        if len(set(matches)) < len(matches):
            problem, advice = f"has several columns called '{matches[0]}'", "Rename all but one."
        elif matches:
            problem = f"has several columns that could hold the {self.kind}: {listed(matches)}"
        elif self.named is None:
            problem = f"has no column with a usual name for the {self.kind}, such as '{self.kind}'"
            advice += " If those are values, add a header row."
        else:
            problem = f"has no column '{self.named}'"
            if close := get_close_matches(self.named, names, n=1):
                advice = f"Did you mean '{close[0]}'?"
        error = TextColumnError if self.kind == "text" else BoltError
        raise error(f"{source} {problem}.\nIts columns are {listed(names)}. {advice}")


@dataclass(frozen=True)
class Wanted:
    """The columns that a command looks for."""

    text: Role
    label: Role
    needs_labels: bool


def distinct_names(names: Sequence[str]) -> list[str]:
    """Give nameless and repeated columns names of their own, so that none is lost."""
    given = set(names)
    result: dict[str, None] = {}
    numbers: defaultdict[str, Iterator[int]] = defaultdict(lambda: count(2))
    for position, name in enumerate(names, 1):
        stem = unique = name or f"column_{position}"
        while unique in result or (unique != name and unique in given):
            unique = f"{stem}_{next(numbers[stem])}"
        result[unique] = None
    return list(result)


def add_columns(columns: Mapping[str, list[Any]], new: Mapping[str, list[Any]]) -> Columns:
    """Add columns to a table without losing any that it has.

    Args:
        columns: The table, as a list of values for each column's name.
        new: The columns to add after those. A column of the table that has one of these names gets
            `input_` in front of its name.

    Returns:
        A new table with all the columns.

    Example:
        >>> from bolt_datasets import add_columns
        >>> add_columns({"text": ["Hello"], "score": [5]}, {"score": [0.2]})
        {'text': ['Hello'], 'input_score': [5], 'score': [0.2]}
    """
    ours = {name.casefold() for name in new}
    clashing = [name for name in columns if name.casefold() in ours]
    names = distinct_names([*columns, *new, *(f"input_{name}" for name in clashing)])
    renamed = dict(zip(reversed(clashing), reversed(names), strict=False))
    return {renamed.get(name, name): values for name, values in columns.items()} | dict(new)


def _fold(name: str) -> str:
    return _SEPARATORS.sub(" ", tidy(name)).casefold()


def listed(names: Iterable[str]) -> str:
    shown = [f"'{' '.join(name.split())[:_LONGEST_NAME_SHOWN]}'" for name in names]
    more = len(shown) - _MOST_COLUMNS_LISTED
    return ", ".join(shown[:_MOST_COLUMNS_LISTED]) + (f" and {more} more" if more > 0 else "")
