"""Labelled files of any size, for timing commands."""

import random
from pathlib import Path

from measuring import as_table, distinct_pairs

from bolt_core import load_dataset
from bolt_datasets import table_writer


def write(path: Path, rows: list[tuple[str, str]]) -> Path:
    with table_writer(path) as writer:
        writer.write(as_table(rows))
    return path


def made_up(count: int, classes: int, seed: int) -> list[tuple[str, str]]:
    """Distinct rows, each of two clinc texts of one class."""
    by_class: dict[str, list[str]] = {}
    for text, label in distinct_pairs(load_dataset("clinc").train):
        by_class.setdefault(label, []).append(text)
    rng, names, rows = random.Random(seed), list(by_class)[:classes], {}
    while len(rows) < count:
        label = rng.choice(names)
        rows[", ".join(rng.sample(by_class[label], 2))] = label
    return list(rows.items())
