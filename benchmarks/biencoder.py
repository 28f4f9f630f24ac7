"""How long sentence-transformers' trainer and BOLT take to reach one dev AUROC, as a JSON line.

The AUROC is that at which the trainer ends BED's recipe.
"""

import argparse
import os
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from biencoder_baseline import learning_curve
from measuring import emit
from sklearn.metrics import roc_auc_score

from bolt_biencoder.fine_tuning import fine_tune
from bolt_biencoder.options import PairSettings
from bolt_biencoder.scores import RowScorer
from bolt_core import create_encoder, load_dataset
from bolt_core.benchmark.machine import versions
from bolt_core.protocol import Protocol, Split, make_split


def dev_auroc(encode: Any, split: Split) -> float:
    scorer = RowScorer.fit(encode(list(split.training.train.texts)), "cosine")
    scores, _ = scorer(encode(list(split.texts)))
    return round(100 * roc_auc_score(split.truth >= len(split.known), scores), 3)


def training(split: Split, given: argparse.Namespace) -> dict[str, Any]:
    rows, base = split.training.train, create_encoder(given.encoder, {"cache": False})
    theirs = learning_curve(base, rows, lambda encode: dev_auroc(encode, split), given.checks)
    target = theirs[-1]["auroc"]
    their_seconds = next(point["seconds"] for point in theirs if point["auroc"] >= target)
    report = {"target": target, "their_seconds": their_seconds, "theirs": theirs, "ours": []}
    # The rate falls to zero over a run, so each length is a run of its own, timed from the start.
    for epochs in given.epochs:
        settings = PairSettings(
            pairs="batch", epochs=epochs, batch_size=given.batch_size, learning_rate=given.rate
        )
        started = perf_counter()
        tuned = fine_tune(base, rows, settings, seed=0)
        seconds = round(perf_counter() - started, 2)
        auroc = dev_auroc(tuned.encode, split)
        report["ours"].append({"settings": settings.as_dict(), "seconds": seconds, "auroc": auroc})
        if auroc >= target:
            return {**report, "time_share": round(seconds / their_seconds, 3)}
    return {**report, "time_share": None}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="mpnet")
    parser.add_argument("--dataset", default="clinc150")
    parser.add_argument("--kcr", type=float, default=1.0)
    parser.add_argument("--checks", type=int, default=5, help="dev scores along their run")
    parser.add_argument("--epochs", type=int, nargs="+", default=[1, 2, 4], help="tried in turn")
    parser.add_argument("--batch-size", type=int, default=128)
    parser.add_argument("--rate", type=float, default=1e-4)
    given = parser.parse_args()

    dataset = load_dataset(given.dataset)
    split = make_split(dataset, Protocol(given.kcr, lar=1.0, split="dev"), access=())
    with TemporaryDirectory() as cache:
        os.environ["BOLT_CACHE"] = cache
        # Imports and the device's start would otherwise count towards whatever runs first.
        few = split.training.train.take(range(0, len(split.training.train), 40))
        fine_tune(create_encoder(given.encoder), few, PairSettings(), seed=0).encode(few.texts)
        report = {"dataset": given.dataset, "kcr": given.kcr, "encoder": given.encoder}
        report |= training(split, given)
    emit(**report, versions=versions())


if __name__ == "__main__":
    main()
