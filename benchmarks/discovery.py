"""What `discover` finds and invents on the intent sets, how stable it is, and how fast."""

import os
import random
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from made_up import made_up, write
from measuring import INTENT_SETS, as_table, command, distinct_pairs, emit, parts_asked
from sklearn.metrics import adjusted_rand_score
from workflow_quality import ENCODER, shuffled_rows

from bolt_core import load_dataset
from bolt_workflow import discover

SEEDS, LABELLED_ROWS, MILLION = 10, 2000, 1_000_000


def ari(first: object, second: object) -> float:
    return round(100 * adjusted_rand_score(first, second), 1)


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


def million() -> None:
    """The whole command, with `minilm` and an empty cache, on short made-up texts."""
    with TemporaryDirectory() as scratch, patch.dict(os.environ, BOLT_CACHE=f"{scratch}/cache"):
        labelled = write(Path(scratch, "labelled.csv"), made_up(2_000, 110, seed=0))
        inbox = write(Path(scratch, "inbox.csv"), made_up(MILLION, 150, seed=1))
        line = ["discover", inbox, "--labeled", labelled, "-o", Path(scratch, "found")]
        emit(part="million", rows=MILLION, **command(*line))


if __name__ == "__main__":
    parts_asked({"planted": planted, "unlabelled": unlabelled, "million": million})
