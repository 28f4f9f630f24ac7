"""Whole commands, start-up included: how soon they answer, and how they scale."""

import os
import random
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from measuring import as_table, command, distinct_pairs, emit, parts_asked

from bolt_core import load_dataset
from bolt_datasets import table_writer

TIMES = 3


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


def latency() -> None:
    """The median of three, after one run that fills the caches."""
    with TemporaryDirectory() as scratch:
        labelled = write(
            Path(scratch, "in.csv"), distinct_pairs(load_dataset("banking").train)[::4]
        )
        model = Path(scratch, "model")
        lines = {
            "list": ["list"],
            "run -d banking -m ostc-fast": ["run", "-d", "banking", "-m", "ostc-fast"],
            "run -d banking -m gcd-fast": ["run", "-d", "banking", "-m", "gcd-fast"],
            "fit, 2,250 rows": ["fit", labelled, "-o", model],
        }
        for name, line in lines.items():
            command(*line)
            runs = sorted((command(*line) for _ in range(TIMES)), key=lambda run: run["seconds"])
            emit(part="latency", command=name, **runs[TIMES // 2])
        texts = [f"My card number {random.random()} has not arrived" for _ in range(TIMES)]
        runs = sorted(
            (command("predict", model, "--text", t) for t in texts), key=lambda run: run["seconds"]
        )
        emit(part="latency", command="predict --text, a new text", **runs[TIMES // 2])


def tuned() -> None:
    """With an empty cache, so that exporting the encoders and embedding are included."""
    for method in ("ostc-tuned", "gcd-tuned"):
        with TemporaryDirectory() as cache, patch.dict(os.environ, BOLT_CACHE=cache):
            line = ["run", "-d", "banking", "-m", method]
            emit(part="tuned", command=" ".join(line), **command(*line))


def scale() -> None:
    """With `tfidf`, whose own time is included."""
    with TemporaryDirectory() as scratch:
        large, model = Path(scratch, "l.csv"), Path(scratch, "model")
        write(large, made_up(40_000, 150, seed=0))
        emit(
            part="scale",
            command="fit, 40,000 rows",
            **command("fit", large, "-o", model, "-e", "tfidf"),
        )


def streaming() -> None:
    with TemporaryDirectory() as scratch:
        out, small, texts, model = (Path(scratch, n) for n in ("o.csv", "s.csv", "t.csv", "model"))
        command("fit", write(small, made_up(500, 50, seed=1)), "-o", model, "-e", "tfidf")
        for count in (100_000, 1_000_000):
            line = ["predict", model, write(texts, made_up(count, 150, seed=3)), "-o", out]
            emit(part="streaming", command=f"predict, {count:,} rows", **command(*line))


if __name__ == "__main__":
    parts_asked({"latency": latency, "tuned": tuned, "scale": scale, "streaming": streaming})
