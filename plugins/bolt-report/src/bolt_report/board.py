"""A board: the entries of one task and protocol, with their scores lined up."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bolt_core.arrays import Flags, Floats, Ints
from bolt_core.benchmark.store import Record
from bolt_core.registry import installed
from bolt_core.specs import Task
from bolt_report.entries import Entry, Trial, label_apart, measured_entries
from bolt_report.published import BOLT, BOLT_FOLDS, published_entries
from bolt_report.statistics import Estimate, margins, mean_present

#: The times of runs that took nothing from the cache, that took something, and that do not say.
TIMES = SECONDS, CACHED, UNMARKED = "seconds", "seconds-cached", "seconds-unmarked"
#: 1 for each finished run. It is kept with the scores, but is no metric.
DONE = " done"


class Kind(NamedTuple):
    """`shown` leads a table, and its first ranks. `pair` scores known and novel classes."""

    title: str
    shown: tuple[str, ...]
    pair: tuple[str, str]


_KINDS = {
    "ostc": Kind("OSTC", ("f1", "k-f1", "n-f1", "acc", "auroc"), ("k-f1", "n-f1")),
    "oos": Kind("Out of scope", ("auroc", "aupr", "fpr95", "n-f1", "mcc"), ("auroc", "n-f1")),
    "gcd": Kind("GCD", ("acc", "k-acc", "n-acc", "h-score", "ari", "nmi"), ("k-acc", "n-acc")),
}
_LOWER_IS_BETTER = {"fpr90", "fpr95", *TIMES}


class Board:
    """Its cells are every setting and fold that a measured entry has or was to have."""

    def __init__(
        self,
        kind: str,
        split: str,
        sampling: str,
        records: Sequence[Record],
        metrics: Sequence[str],
        with_published: bool,
    ) -> None:
        self.kind, self.split, self.sampling = _KINDS[kind], split, sampling
        self.task: Task = records[0]["task"]
        self.ours = measured_entries(records)
        self.cells = {(s, trial.fold) for entry in self.ours for s, trial in entry.runs}
        self.settings = sorted({setting for setting, _ in self.cells})
        self.trials = sorted({trial for entry in self.ours for _, trial in entry.runs})
        self.is_papers_protocol = (split, sampling) == ("test", "fold5")
        self.published: list[Entry] = []
        if with_published and self.is_papers_protocol:
            self.published = published_entries(self.task, self.settings, self.ours)
        self.entries = [*self.ours, *self.published]
        label_apart(self.entries)

        present = {name: None for record in records for name in record.get("metrics", ())}
        self._any_is_marked = any("cached" in record for record in records)
        timed = {self._time_of(record) for record in records if record["status"] == "done"}
        self.times = [name for name in TIMES if name == SECONDS or name in timed]
        self.metrics = [*present, *self.times]
        self._lined_up = [*self.metrics, DONE]
        registered = installed().metrics(self.task)
        self._lower = _LOWER_IS_BETTER | {m.name for m in registered if not m.higher_is_better}
        #: The first ranks the entries.
        self.shown = (
            [name for name in metrics if name in self.metrics]
            or [name for name in self.kind.shown if name in present]
            or self.metrics[:1]
        )
        self._scores = {entry: self._line_up(entry) for entry in self.entries}

    @property
    def title(self) -> str:
        protocol = "" if self.is_papers_protocol else f" ({self.split}, {self.sampling})"
        return self.kind.title + protocol

    @cached_property
    def datasets(self) -> dict[str, Flags]:
        """Which settings belong to each dataset."""
        names = np.array([setting.dataset for setting in self.settings])
        return {str(name): names == name for name in dict.fromkeys(names)}

    @cached_property
    def folds(self) -> list[int]:
        return sorted({trial.fold for trial in self.trials})

    @cached_property
    def has_papers_folds(self) -> bool:
        return all((s, fold) in self.cells for s in self.settings for fold in BOLT_FOLDS)

    @cached_property
    def ranked(self) -> list[Entry]:
        """The entries that cover the whole board, best first."""
        return self.best_first([entry for entry in self.entries if self.is_whole(entry)])

    @cached_property
    def unranked(self) -> list[Entry]:
        return self.best_first([entry for entry in self.entries if entry not in self.ranked])

    def best_first(self, entries: Sequence[Entry]) -> list[Entry]:
        def badness(entry: Entry) -> float:
            mean = self.sign(self.shown[0]) * mean_present(self.means(entry, self.shown[0]))
            return float(np.nan_to_num(-mean, nan=np.inf))

        return sorted(entries, key=badness)

    def sign(self, metric: str) -> int:
        return -1 if metric in self._lower else 1

    def scores(self, entry: Entry, metric: str) -> Floats:
        """Settings by trials, with NaN for what is lacking. A paper's mean is its one trial."""
        scores: Floats = self._scores[entry][self._lined_up.index(metric)]
        return scores

    def means(self, entry: Entry, metric: str) -> Floats:
        """One value a setting."""
        return mean_present(self.repeats(self.scores(entry, metric)), 1)

    def covered(self, entry: Entry, metric: str) -> Flags:
        """The settings at which the entry has this metric for every cell."""
        has = ~np.isnan(self.scores(entry, metric))
        if entry.paper:
            return has[:, 0]
        whole: Flags = has.sum(axis=1) == self.runs_asked(entry)
        return whole

    def is_whole(self, entry: Entry) -> bool:
        if entry.paper == BOLT and not self.has_papers_folds:
            return False
        return bool(self.covered(entry, self.shown[0]).all())

    def estimate(self, entry: Entry, metric: str, where: Flags | slice = slice(None)) -> Estimate:
        """The mean over settings, each of which weighs the same, and its interval."""
        return self.summary(self.scores(entry, metric)[where])

    def summary(self, scores: Floats) -> Estimate:
        """There is no interval unless the settings have the same repeats."""
        repeats = self.repeats(scores)
        mean, has = float(mean_present(mean_present(repeats, 1))), ~np.isnan(repeats)
        if not has[np.ix_(has.any(axis=1), has.any(axis=0))].all():
            return Estimate(mean)
        return Estimate(mean, float(margins(mean_present(repeats, 0)[None])[0]))

    def repeats(self, scores: Floats) -> Floats:
        """Settings by folds, each a mean over its seeds. With one fold, settings by seeds."""
        if len(self.folds) in (1, len(self.trials)) or scores.shape[1] == 1:
            return scores
        return np.column_stack([mean_present(scores[:, of], 1) for of in self._in_fold.T])

    def runs_asked(self, entry: Entry) -> Ints:
        """At each setting, a measured entry's own cells, and the folds that only others have."""
        own = self._asked_trials[entry]
        counts: Ints = own.sum(axis=1) + (self._asked_folds & ~(own @ self._in_fold)).sum(axis=1)
        return counts

    @cached_property
    def _in_fold(self) -> Flags:
        return np.array([[trial.fold == fold for fold in self.folds] for trial in self.trials])

    @cached_property
    def _asked_folds(self) -> Flags:
        return np.array([[(s, fold) in self.cells for fold in self.folds] for s in self.settings])

    @cached_property
    def _asked_trials(self) -> dict[Entry, Flags]:
        return {
            entry: np.array([[(s, t) in entry.runs for t in self.trials] for s in self.settings])
            for entry in self.ours
        }

    def _time_of(self, record: Record) -> str:
        if "cached" in record:
            return CACHED if record["cached"] else SECONDS
        return UNMARKED if self._any_is_marked else SECONDS

    def _line_up(self, entry: Entry) -> Floats:
        rows = {setting: row for row, setting in enumerate(self.settings)}
        columns = {trial: column for column, trial in enumerate(self.trials)}
        if entry.paper:
            columns = {Trial(0, 0): 0}
        values = {(setting, Trial(0, 0)): figures for setting, figures in entry.figures.items()}
        for cell, record in entry.runs.items():
            if record["status"] == "done":
                values[cell] = {
                    **record["metrics"],
                    self._time_of(record): record[SECONDS],
                    DONE: 1,
                }
        scores = np.full((len(self._lined_up), len(rows), len(columns)), np.nan)
        for (setting, trial), given in values.items():
            scores[:, rows[setting], columns[trial]] = [
                given.get(m, np.nan) for m in self._lined_up
            ]
        return scores


def boards(records: Sequence[Record], metrics: Sequence[str], with_published: bool) -> list[Board]:
    """Results of different tasks, splits or samplings never share a board."""
    groups = defaultdict(list)
    for record in records:
        kind = "oos" if record["task"] == "ostc" and record["kcr"] == 1 else record["task"]
        groups[kind, record.get("split", "test"), record.get("sampling", "fold5")].append(record)
    order = sorted(groups, key=lambda key: (list(_KINDS).index(key[0]), key[1] != "test", key))
    return [Board(*key, groups[key], metrics, with_published) for key in order]
