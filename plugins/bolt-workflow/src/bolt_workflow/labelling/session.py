"""An inbox that is being labelled: the next question, the answers, and how to take them back."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from bolt_core.errors import BoltError
from bolt_datasets import look_alike_labels
from bolt_datasets.cells import tidy
from bolt_datasets.labels import NONE_OF_THESE
from bolt_workflow.journal import Journal
from bolt_workflow.labelling.choosing import Chooser
from bolt_workflow.labelling.learner import Learner
from bolt_workflow.labelling.sheet import Entry, Sheet
from bolt_workflow.labelling.space import TextSpace

_MOST_UNDONE = 100


class Step(NamedTuple):
    """A question, the label that it got, and the entries of the sheet before that."""

    question: Entry
    label: str
    before: list[Entry]


class Session:
    """`entries` has one entry for each text of the sheet, and `belief` is learned from them."""

    def __init__(self, space: TextSpace, sheet: Sheet, seed: int) -> None:
        self.space, self.sheet = space, sheet
        self._learner, self._chooser = Learner(space), Chooser(space, seed)
        self.history: deque[Step] = deque(maxlen=_MOST_UNDONE)
        self._journal: Journal[str, tuple[str, str]] = Journal()
        self._asked: dict[str, Entry] = {}
        self._learn()

    def refresh(self) -> None:
        """Take in what another program has written to the file, and put back what it lost."""
        if self.sheet.refresh():
            self.history.clear()
            self._learn()
        if lost := self._journal.lost({entry.key: _answer_of(entry) for entry in self.entries}):
            entries = self.sheet.entries
            for key, (label, status) in lost.items():
                entries = _with_answer(
                    entries, replace(self._asked[key], label=label, status=status)
                )
            self._save(entries)

    def question(self) -> Entry | None:
        """A row of the file that waits for an answer, or else the best text to ask about."""
        for entry in self.entries:
            if not entry.label and entry.status != "skipped":
                return replace(entry, suggestion=next(iter(self.ranking(entry)), ""))
        return next(self._new_questions(), None)

    def ranking(self, entry: Entry) -> list[str]:
        return self._chooser.ranking(entry.text, self.belief)

    def add_questions(self, count: int) -> list[Entry]:
        """Add rows without a label to the file, to be answered in a spreadsheet."""
        questions = list(islice(self._new_questions(), count))
        self._save(self.sheet.entries + questions)
        return questions

    def answer(self, question: Entry, label: str | None) -> None:
        """Save the label of a question or of a suspect. None skips a question."""
        before = self.sheet.entries
        copies = [entry for entry in self.entries if entry.key == question.key]
        if question.label != (copies[0].label if copies else ""):
            raise BoltError("This text has been answered elsewhere. Reload the page.")
        if question.label:
            name, status = self._spelled(label or question.label), "checked"
        else:
            name, status = ("", "skipped") if label is None else (self._spelled(label), "")
        self._save(_with_answer(before, replace(question, label=name, status=status)))
        earlier = _answer_of(copies[0]) if copies else None
        self._journal.changes.append((question.key, earlier, (name, status)))
        self._asked[question.key] = question
        self.history.append(Step(question, name, before))

    def undo(self) -> Entry:
        """Take back the last answer, and give its question."""
        if not self.history:
            raise BoltError("There is no answer to take back.")
        self._save(self.history[-1].before)
        self._journal.changes.pop()
        return self.history.pop().question

    def _new_questions(self) -> Iterator[Entry]:
        return self._chooser.questions(self.entries, self.belief)

    def _spelled(self, label: str) -> str:
        """The class's usual spelling, so that a slip of the hand makes no new class."""
        if not (label := tidy(label)):
            raise BoltError("A class needs a name.")
        names = dict.fromkeys([NONE_OF_THESE, *(entry.label for entry in self.entries)])
        if label in names:
            return label
        return next((g[0] for g in look_alike_labels([*names, label]) if label in g), label)

    def _save(self, entries: list[Entry]) -> None:
        self.sheet.save(entries)
        self._learn()

    def _learn(self) -> None:
        self.entries = self.sheet.distinct()
        self.belief = self._learner.learn(self.entries)


def _answer_of(entry: Entry) -> tuple[str, str]:
    return entry.label, entry.status


def _with_answer(entries: list[Entry], new: Entry) -> list[Entry]:
    """Every copy of the text gets the answer. A text that the entries lack is added."""
    if all(entry.key != new.key for entry in entries):
        return [*entries, new]
    answered = partial(replace, label=new.label, suggestion=new.suggestion, status=new.status)
    return [answered(entry) if entry.key == new.key else entry for entry in entries]
