"""Sorts records into entries: the things that a leaderboard compares."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bolt_core.benchmark.store import Record
from bolt_core.building import ENCODER_PREFIX

# `auto` and `auto-large` pick by a dataset's language, so their picks are one choice.
_ENGLISH, _OTHERWISE = ("minilm", "mpnet"), "multilingual"


class Setting(NamedTuple):
    dataset: str
    kcr: float
    lar: float


def place(setting: Setting, folds: Iterable[int]) -> str:
    """Some cells of one setting, in words."""
    listed = [f"{fold:g}" for fold in sorted(set(folds))]
    named = "{}, KCR {:g}, LAR {:g}".format(*setting)
    return f"{named}, fold{'s' * (len(listed) > 1)} {', '.join(listed)}"


class Trial(NamedTuple):
    fold: int
    seed: int


@dataclass(eq=False, kw_only=True)
class Entry:
    """A method with one encoder, one choice of settings and one access.

    A published entry has no `runs`, only `figures`: its paper's means at each setting.
    """

    method: str
    encoder: str
    access: tuple[str, ...] = ()
    changed: dict[str, Any] = field(default_factory=dict)
    paper: str = ""
    variant: str = ""
    runs: dict[tuple[Setting, Trial], Record] = field(default_factory=dict)
    figures: dict[Setting, dict[str, float]] = field(default_factory=dict)
    #: Unique on its board.
    label: str = ""

    @property
    def name(self) -> str:
        changes = [f"{key}={value}" for key, value in self.changed.items()]
        paper = [f"({self.paper})"] if self.paper else []
        return " ".join([self.method + self.variant, *changes, *paper])

    def count(self, status: str) -> int:
        return sum(record["status"] == status for record in self.runs.values())


def measured_entries(records: Sequence[Record]) -> list[Entry]:
    """Of two records of one cell, a finished one counts, and then the later."""
    varying = _varying_settings(record for record in records if "changed" not in record)
    entries: dict[tuple[str, str, tuple[str, ...], str], Entry] = {}
    for record in records:
        changed = record.get("changed")
        if changed is None:
            settings = _all_settings(record)
            changed = {key: settings.get(key) for key in varying[record["method"]]}
        method, encoder = record["method"], record["encoder"]
        access = tuple(sorted(record["access"]))
        key = (method, encoder, access, repr(sorted(changed.items())))
        if key not in entries:
            entries[key] = Entry(method=method, encoder=encoder, access=access, changed=changed)
        setting = Setting(record["dataset"], float(record["kcr"]), float(record["lar"]))
        cell = (setting, Trial(record["fold"], record["seed"]))
        earlier = entries[key].runs.get(cell)
        if not earlier or record["status"] == "done" or earlier["status"] == "missing":
            entries[key].runs[cell] = record

    for (method, encoder, *rest), entry in list(entries.items()):
        found = (entries.get((method, name, *rest)) for name in _ENGLISH)  # type: ignore[arg-type]
        english = next(filter(None, found), None)
        if encoder == _OTHERWISE and english and _datasets(entry).isdisjoint(_datasets(english)):
            english.runs |= entry.runs
            english.encoder += f", {_OTHERWISE}"
            entry.runs = {}
    return [entries[key] for key in sorted(entries) if entries[key].runs]


def label_apart(entries: Sequence[Entry]) -> None:
    """Add the encoder, and then the access, to names that would otherwise be the same."""
    by_name = defaultdict(list)
    for entry in entries:
        by_name[entry.name].append(entry)
    for name, namesakes in by_name.items():
        encoders = {entry.encoder for entry in namesakes}
        shared_access = set.intersection(*(set(entry.access) for entry in namesakes))
        for entry in namesakes:
            marks = [entry.encoder] if len(encoders) > 1 else []
            marks += [f"+{kind}" for kind in entry.access if kind not in shared_access]
            entry.label = f"{name} [{' '.join(marks)}]" if marks else name


def _datasets(entry: Entry) -> set[str]:
    return {setting.dataset for setting, _ in entry.runs}


def _all_settings(record: Record) -> dict[str, Any]:
    of_encoder = record.get("encoder_settings", {})
    return {**record.get("settings", {}), **{ENCODER_PREFIX + k: v for k, v in of_encoder.items()}}


def _varying_settings(records: Iterable[Record]) -> dict[str, list[str]]:
    """For stored results that do not say which settings were the defaults."""
    seen: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for record in records:
        for key, value in _all_settings(record).items():
            seen[record["method"], key, record["encoder"], record["dataset"]].add(repr(value))
    varying: dict[str, list[str]] = defaultdict(list)
    for (method, key, *_), values in sorted(seen.items()):
        if len(values) > 1 and key not in varying[method]:
            varying[method].append(key)
    return varying
