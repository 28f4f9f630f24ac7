"""How good a promoted cluster is as a class, against the same class with its true labels.

It takes labelled files as arguments. Of each, 30% is labelled, 40% is traffic and 30% is for
testing, and a quarter of the classes, never the largest, are hidden from the labelled part.
"""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import as_table, emit
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import f1_score

from bolt_datasets import open_table
from bolt_workflow import Classifier, Discovery, discover, fit, promote
from bolt_workflow.discovery.decisions import Decisions, Verdict
from bolt_workflow.discovery.stored import StoredDiscovery

DRAWS, LEAST_SHARE, LEAST_LABELLED, OUT_OF_SCOPE = 3, 0.015, 3, "__none__"
Rows = list[tuple[str, str]]


def split(path: Path, draw: int) -> tuple[Rows, Rows, Rows, list[str]]:
    batch = open_table(path, labels="required").read(quiet=True)
    pairs = zip(batch.texts, batch.labels, strict=True)
    rows = list({text.casefold(): (text, label) for text, label in pairs if label}.values())
    rows = [rows[row] for row in np.random.RandomState(draw).permutation(len(rows))]
    sizes = Counter(label for _, label in rows if label != OUT_OF_SCOPE)
    common = sorted(c for c, n in sizes.most_common()[1:] if n >= LEAST_SHARE * sizes.total())
    hidden = np.random.default_rng(draw).permutation(common)[: max(1, round(len(common) / 4))]
    first, second = int(0.3 * len(rows)), int(0.7 * len(rows))
    counts = Counter(label for _, label in rows[:first] if label not in (*hidden, OUT_OF_SCOPE))
    labelled = [row for row in rows[:first] if counts[row[1]] >= LEAST_LABELLED]
    return labelled, rows[first:second], rows[second:], hidden.tolist()


def f1_of_clusters(labels: list[str], found: Discovery, hidden: list[str]) -> np.ndarray:
    """The F1 of each hidden class (a row) with each new cluster (a column)."""
    ids, truth = [cluster.cluster for cluster in found.new_clusters], np.array(labels)
    return np.array(
        [[f1_score(truth == name, found.cluster == id_) for id_ in ids] for name in hidden]
    )


def f1_of(classifier: Classifier, test: Rows, hidden: list[str]) -> float:
    texts, truth = as_table(test).values()
    answers = [name or "" for name in classifier.columns(texts)["prediction"]]
    return 100 * f1_score(truth, answers, labels=hidden, average="macro", zero_division=0)


def scores(path: Path, draw: int, folder: Path) -> tuple[float, float]:
    """The hidden classes' F1 from the clusters that best match them, and from their true labels."""
    labelled, traffic, test, hidden = split(path, draw)
    texts, labels = as_table(traffic).values()
    revealed = as_table(labelled + [row for row in traffic if row[1] in hidden])
    ceiling = f1_of(fit(revealed, unlabeled=texts, turns=0), test, hidden)
    found = discover(texts, labeled=as_table(labelled), out=folder / "found")
    if not found.new_clusters:
        return 0, ceiling
    decisions = Decisions(StoredDiscovery.open(folder / "found"))
    f1 = f1_of_clusters(labels, found, hidden)
    for row, column in zip(*linear_sum_assignment(-f1), strict=True):
        decisions.decide(found.new_clusters[column].cluster, Verdict("accept", hidden[row]))
    decisions.save()
    options = {"labeled": as_table(labelled), "test": as_table(test), "out": folder / "model"}
    return f1_of(promote(folder / "found", **options).classifier, test, hidden), ceiling


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        runs = []
        for draw in range(DRAWS):
            with TemporaryDirectory() as scratch:
                runs.append(scores(path, draw, Path(scratch)))
        promoted, ceiling = np.mean(runs, axis=0).round(1).tolist()
        emit(dataset=path.stem, promoted=promoted, true_labels=ceiling)
