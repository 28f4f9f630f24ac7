"""How accurate `fit` is from class names and unlabelled text, against the cosine to the names.

It scores the benchmark's intent sets, or the labelled files that are given as arguments.
"""

import argparse
from pathlib import Path

import numpy as np
from measuring import emit

from bolt_core import Rows, load_dataset
from bolt_datasets import open_table
from bolt_encoders.vectors import unit
from bolt_workflow import fit

SHARE_UNLABELLED = 0.7


def score(train: Rows, test: Rows, classes: list[str], seed: int = 0) -> dict[str, float]:
    """The labels of `train` are never shown. Only test rows of the `classes` are scored."""
    classifier = fit({"label": classes}, unlabeled=list(train.texts), seed=seed)
    classes, encoder = classifier.classes, classifier.model.method.encoder
    known = [row for row in zip(test.texts, test.labels, strict=True) if row[1] in classes]
    texts, truth = [text for text, _ in known], [classes.index(label) for _, label in known]
    names = unit(encoder.encode([name.replace("_", " ") for name in classes]))
    answer = classifier.decide(texts)
    hits = {
        "cosine": (encoder.encode(texts) @ names.T).argmax(axis=1) == truth,
        "bolt": answer.nearest == truth,
        "rejected": answer.is_unknown,
    }
    return {name: 100 * float(flags.mean()) for name, flags in hits.items()}


def score_file(path: Path, draw: int, out_of_scope: str) -> dict[str, float]:
    batch = open_table(path, labels="required").read(quiet=True)
    pairs = zip(batch.texts, batch.labels, strict=True)
    distinct = list({text.casefold(): (text, label) for text, label in pairs if label}.values())
    order = np.random.default_rng(draw).permutation(len(distinct))
    parts = np.split(order, [int(SHARE_UNLABELLED * len(order))])
    train, test = (Rows(*zip(*(distinct[row] for row in part), strict=True)) for part in parts)
    return score(train, test, sorted({label for _, label in distinct} - {out_of_scope}), draw)


def report(name: str, runs: list[dict[str, float]]) -> None:
    emit(dataset=name, **{key: round(np.mean([run[key] for run in runs]), 1) for key in runs[0]})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--draws", default="0,1,2", help="seeds of a file's splits")
    parser.add_argument("--out-of-scope", default="__none__", help="the label of no class")
    options = parser.parse_args()
    for path in options.files:
        draws = map(int, options.draws.split(","))
        report(path.stem, [score_file(path, draw, options.out_of_scope) for draw in draws])
    for name in () if options.files else ("banking", "clinc", "hwu"):
        data = load_dataset(name)
        report(name, [score(data.train, getattr(data, options.split), list(data.classes))])
