"""The figures that the BOLT and BED papers print, and what makes some unfit for comparison.

The papers' figures are transcriptions, and this project measured none of them. They appear only for
the test split, `fold5` sampling, and ratios that the paper has. The BOLT paper's figures are means
of five folds, so they are ranked only with runs of all five. Their `access` is what the authors'
code takes.

- The BOLT paper's `20ng` is shown as `20ng-paper`. Its Tables 3 and 4 are recomputed from its
  appendix, as means over all nine pairs of KCR and LAR. Its Tables 5 to 7 are not included.
- Four misprinted cells take the value in the authors' stored results, and are marked `(corrected)`
  in the file.
- `knncon` and `dyen` are left out below LAR 1, because the authors' code ignores the ratio.
- H-scores of `geoid` and `alup` are left out where they exceed what their accuracies allow. The
  rest of `geoid`, and `alup` at LAR 0.1, are often below the authors' stored results, and are shown
  with a note.
- `deepaligned` on `mcid` is shown with a note, because the authors' results file (commit acd00e4)
  lists some runs on `clinc` under that name.
- Training times are shown for `banking` at KCR 0.25 and LAR 0.1, which is all that the paper timed.
- BED's fractions are shown as percentages, its F1 is `n-f1`, and its baselines have the prefix
  `bed-`.
- BED's `+oodtrain` and `+bestckpt` are shown beside a run with `unknown-train` access or
  `best-checkpoint`. `+oodtrain` on `rostd` is left out, because it trained on the test texts.
"""

import csv
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path

from bolt_report.entries import Entry, Setting

BOLT, BED = "BOLT paper", "BED paper"
#: The folds that each of the BOLT paper's figures is a mean over.
BOLT_FOLDS = frozenset(range(5))

_RENAMED = {"20ng": "20ng-paper"}
_IGNORE_LAR = ("knncon", "dyen")
_NOT_BERT = {"doc": "words", "deepunk": "words", "scl": "words", "ab": "stsb-roberta-base"}
_OSTC_ACCESS = {"adb": ["full-dev"], "deepunk": ["full-dev"], "scl": ["unknown-dev"]}
_OOD_TRAIN, _BEST_CHECKPOINT = "+oodtrain", "+bestckpt"


def published_entries(task: str, settings: Collection[Setting], ours: list[Entry]) -> list[Entry]:
    """Entries with a figure at one of `settings`. BED's variants come only beside their like."""
    variants = {"", *map(_bed_variant, ours)}
    entries = []
    for entry in (*_bolt_entries(task), *(_bed_entries() if task == "ostc" else ())):
        figures = {s: entry.figures[s] for s in settings if s in entry.figures}
        if figures and entry.variant in variants:
            entries.append(Entry(**{**vars(entry), "figures": figures}))
    return entries


def counterpart(entry: Entry, published: Sequence[Entry]) -> Entry | None:
    """The published entry of the same method. In BED, encoder and variant must agree too."""
    for other in published:
        is_same_variant = other.variant == _bed_variant(entry)
        is_same_encoder = other.encoder in (entry.encoder, "none", "glove")
        if other.method == entry.method and (
            other.paper == BOLT or (is_same_variant and is_same_encoder)
        ):
            return other
    return None


def caveats(published: Sequence[Entry], settings: Collection[Setting]) -> Iterator[str]:
    """What a reader must know of these entries at these settings."""
    methods = {entry.method for entry in published if entry.paper == BOLT}
    datasets = {setting.dataset for setting in settings}
    has_few_labels = any(setting.lar < 1 for setting in settings)
    if methods:
        yield "BOLT paper: means over five folds, with the access that its code takes."
    if "adb" in methods and has_few_labels:
        yield "The paper's knncon and dyen are left out below LAR 1: its code ignores the ratio."
    if "llm-msp" in methods:
        yield "The paper's llm-* methods set their threshold from the test scores."
    if "geoid" in methods:
        yield (
            "The paper's geoid, and its alup at LAR 0.1, are often below the authors' stored "
            "results; impossible H-scores are left out. Its alup matches clusters to hidden labels."
        )
    if "geoid" in methods and "20ng-paper" in datasets:
        yield "On 20ng-paper, the paper's GCD code drops 513 of the 2,000 test rows."
    if "deepaligned" in methods and "mcid" in datasets:
        yield "The paper's deepaligned figures on mcid are too high: they average in runs on clinc."
    if methods and "x-topic" in datasets:
        yield "x-topic varies hugely by fold."
    if any(entry.paper == BED for entry in published):
        yield "BED paper: single runs. Its n-f1 and mcc use thresholds tuned on unknown dev rows."
    if "rostd" in datasets and any(_OOD_TRAIN in entry.variant for entry in published):
        yield f"BED's {_OOD_TRAIN} figures on rostd are left out: they trained on the test texts."


def _bed_variant(entry: Entry) -> str:
    settings = next(iter(entry.runs.values())).get("settings", {})
    return _OOD_TRAIN * ("unknown-train" in entry.access) + _BEST_CHECKPOINT * bool(
        settings.get("best-checkpoint")
    )


def _rows(name: str) -> Iterator[dict[str, str]]:
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file)


@cache
def _bolt_entries(task: str) -> list[Entry]:
    entries: dict[str, Entry] = {}

    def add(method: str, row: dict[str, str], metric: str, value: str) -> None:
        dataset = _RENAMED.get(row["dataset"], row["dataset"])
        setting = Setting(dataset, float(row["kcr"]), float(row["lar"]))
        if method not in entries:
            entries[method] = _bolt_entry(task, method)
        if setting.lar == 1 or method not in _IGNORE_LAR:
            entries[method].figures.setdefault(setting, {})[metric] = float(value)

    for row in _rows("bolt.csv"):
        if row["task"] == task and row["kcr"] != "mean":
            add(row["method"], row, row["metric"], row["value"])
    for row in _rows("times.csv"):
        for method in [name for name in entries if Path(name).match(row["method"])]:
            add(method, row, "seconds", row["seconds"])
    return list(entries.values())


def _bolt_entry(task: str, method: str) -> Entry:
    encoder = _NOT_BERT.get(method, "bert")
    if task == "gcd":
        access = ["class-count", "full-dev", "unlabelled"]
        access += ["llm"] * (method in ("loop", "alup")) + ["test-texts"] * (method != "sdc")
    elif method.startswith("llm-"):
        encoder, access = "Llama-3.1-8B", ["test-texts"]
    else:
        access = _OSTC_ACCESS.get(method, [])
    return Entry(method=method, encoder=encoder, access=tuple(sorted(access)), paper=BOLT)


@cache
def _bed_entries() -> list[Entry]:
    entries: dict[tuple[str, str], Entry] = {}
    for row in _rows("bed.csv"):
        name, plus, rest = row["method"].partition("+")
        has_unknowns = _OOD_TRAIN in row["method"]
        if has_unknowns and row["dataset"] == "rostd":
            continue
        entry = entries.setdefault(
            (row["method"], row["encoder"]),
            Entry(
                method=name if name.startswith("biencoder-") else f"bed-{name}",
                encoder=row["encoder"],
                access=("unknown-dev", *["unknown-train"] * has_unknowns),
                variant=plus + rest,
                paper=BED,
            ),
        )
        metric = "n-f1" if row["metric"] == "f1" else row["metric"]
        figures = entry.figures.setdefault(Setting(row["dataset"], 1.0, 1.0), {})
        figures[metric] = round(100 * float(row["value"]), 1)
    return list(entries.values())
