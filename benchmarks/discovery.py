"""What `discover` finds and invents on the intent sets, how stable it is, and how fast."""

import os
import random
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from time import perf_counter
from unittest.mock import patch

import numpy as np
from commands import command, made_up, write
from measuring import INTENT_SETS, as_table, distinct_pairs, emit, parts_asked, timed
from messy_texts import messy
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, f1_score
from workflow_quality import ENCODER, shuffled_rows

from bolt_core import load_dataset
from bolt_encoders.tfidf import TfidfEncoder
from bolt_workflow import Discovery, discover

SEEDS, LABELLED_ROWS = 10, 2000


def ari(first: object, second: object) -> float:
    return round(100 * adjusted_rand_score(first, second), 1)


def f1_of_clusters(labels: list[str], found: Discovery, hidden: list[str]) -> np.ndarray:
    """The F1 of each hidden class (a row) with each new cluster (a column)."""
    ids, truth = [cluster.cluster for cluster in found.new_clusters], np.array(labels)
    table = [[f1_score(truth == name, found.cluster == id_) for id_ in ids] for name in hidden]
    return np.array(table).reshape(len(hidden), len(ids))


def share_found(labels: list[str], found: Discovery, hidden: list[str]) -> float:
    """The mean F1 of the hidden classes, each matched to at most one new cluster."""
    f1 = f1_of_clusters(labels, found, hidden)
    return round(100 * f1[linear_sum_assignment(-f1)].sum() / len(hidden), 1)


def planted() -> None:
    """Half of the intents are known, and one of the others, drawn at random, is planted.

    It is found if one of the top three new clusters is mostly made of it.
    """
    for name in ("banking", "clinc", "hwu"):
        found, invented = 0, []
        for seed in range(SEEDS):
            rows = shuffled_rows(name, seed)
            new, *others = random.Random(seed).sample(
                classes := sorted({r[1] for r in rows}), len(classes)
            )
            known = set(others[: len(classes) // 2])
            old = [row for row in rows if row[1] in known]
            labelled, traffic = (
                as_table(old[:LABELLED_ROWS]),
                [text for text, _ in old[LABELLED_ROWS:]][:5000],
            )
            plants = [text for text, label in rows if label == new][: round(len(traffic) / 99)]
            mixed = discover(plants + traffic, labeled=labelled, encoder=ENCODER, seed=seed)
            found += any(
                np.sum(mixed.cluster[: len(plants)] == cluster.cluster) > cluster.size / 2
                for cluster in mixed.new_clusters[:3]
            )
            plain = discover(traffic, labeled=labelled, encoder=ENCODER, seed=seed)
            invented.append(100 * plain.rows["new"] / len(traffic))
        emit(
            part="planted",
            dataset=name,
            found=found,
            seeds=SEEDS,
            known_only_new=round(mean(invented), 2),
            known_only_new_worst=round(max(invented), 2),
        )


def unlabelled() -> None:
    """No labels and no count, on the distinct training texts. Unassigned rows are one group."""
    for name in INTENT_SETS:
        table = as_table(distinct_pairs(load_dataset(name).train))
        first, second = (discover(table["text"], encoder=ENCODER, seed=seed) for seed in (0, 1))
        kept = sorted(
            random.Random(0).sample(range(len(first.cluster)), len(first.cluster) * 9 // 10)
        )
        fewer = discover([table["text"][row] for row in kept], encoder=ENCODER)
        emit(
            part="unlabelled",
            dataset=name,
            clusters=len(first.clusters),
            ari=ari(table["label"], first.cluster),
            between_seeds=ari(first.cluster, second.cluster),
            without_a_tenth=ari(first.cluster[kept], fewer.cluster),
        )


def footers() -> None:
    """A quarter of `hwu`'s classes are hidden from 30% of the rows, and the rest is traffic."""
    rows = shuffled_rows("hwu", 0)[:6000]
    hidden, cut = sorted({label for _, label in rows})[::4], len(rows) * 3 // 10
    for mess in ("clean", "one footer on all", "three footers on most"):
        messed = messy(rows, mess)
        labelled = as_table([row for row in messed[:cut] if row[1] not in hidden])
        texts, labels = as_table(messed[cut:]).values()
        found = share_found(labels, discover(texts, labeled=labelled, encoder=ENCODER), hidden)
        plain = discover(texts, encoder=ENCODER)
        emit(part="footers", mess=mess, found=found, ari=ari(labels, plain.cluster))


def scale() -> None:
    """20,000 labelled rows and growing traffic. The time inside the encoder is taken off."""
    labelled, encoding = as_table(made_up(20_000, 30, seed=0)), []

    def watched(name: str) -> object:
        function = getattr(TfidfEncoder, name)

        def call(*arguments: object) -> object:
            started = perf_counter()
            result = function(*arguments)
            encoding.append(perf_counter() - started)
            return result

        return patch.object(TfidfEncoder, name, call)

    for count in (20_000, 200_000):
        texts = [text for text, _ in made_up(count, 40, seed=1)]
        encoding.clear()
        with TemporaryDirectory() as scratch, watched("fit"), watched("encode"):
            options = {"labeled": labelled, "encoder": "tfidf", "out": Path(scratch, "found")}
            seconds = timed(discover, texts, **options)[1]
        emit(
            part="scale",
            rows=count,
            seconds=seconds,
            encoding_aside=round(seconds - sum(encoding), 1),
        )


def million() -> None:
    """The whole command, with `minilm` and an empty cache, on short made-up texts."""
    with TemporaryDirectory() as scratch, patch.dict(os.environ, BOLT_CACHE=f"{scratch}/cache"):
        labelled = write(Path(scratch, "labelled.csv"), made_up(2_000, 110, seed=0))
        inbox = write(Path(scratch, "inbox.csv"), made_up(1_000_000, 150, seed=1))
        line = ["discover", inbox, "--labeled", labelled, "-o", Path(scratch, "found")]
        emit(part="million", **command(*line))


if __name__ == "__main__":
    parts_asked(
        {
            "planted": planted,
            "unlabelled": unlabelled,
            "footers": footers,
            "scale": scale,
            "million": million,
        }
    )
