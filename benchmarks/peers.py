"""`discover` beside BERTopic, and `fit` beside SetFit.

PEER_PYTHON names the Python of an environment with `pip install bertopic setfit`.
SETFIT_DATASETS names other datasets for SetFit, which takes minutes on each.
"""

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from measuring import INTENT_SETS, as_table, distinct_pairs, emit, parts_asked, timed
from sklearn.metrics import adjusted_rand_score
from workflow_quality import first_of_each_class, shuffled_rows

from bolt_core import create_encoder, load_dataset
from bolt_workflow import discover, fit, predict

WARM_UP_ROWS = 4200  # UMAP switches to the neighbour search that it has to compile at 4,096.


@contextmanager
def peer() -> Iterator[Callable[..., dict[str, Any]]]:
    line = [os.environ["PEER_PYTHON"], Path(__file__).with_name("peer_runner.py")]
    with subprocess.Popen(
        line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:

        def ask(**job: object) -> dict[str, Any]:
            print(json.dumps(job), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask


def bertopic() -> None:
    """Both get each set's distinct training texts, already embedded. Unassigned is one group."""
    encoder = create_encoder("minilm")
    with peer() as ask, TemporaryDirectory() as scratch:

        def theirs(texts: list[str]) -> dict[str, Any]:
            np.save(f"{scratch}/vectors.npy", encoder.encode(texts))
            return ask(peer="bertopic", texts=texts, vectors=f"{scratch}/vectors.npy")

        theirs(list(load_dataset("stackoverflow").test.texts[:WARM_UP_ROWS]))
        for name in INTENT_SETS:
            table = as_table(distinct_pairs(load_dataset(name).train))
            answer = theirs(table["text"])
            found, seconds = timed(discover, table["text"], encoder=encoder)
            emit(
                part="bertopic",
                dataset=name,
                ari=round(100 * adjusted_rand_score(table["label"], found.cluster), 1),
                their_ari=round(100 * adjusted_rand_score(table["label"], answer["answers"]), 1),
                seconds=seconds,
                their_seconds=round(answer["seconds"], 2),
            )


def setfit() -> None:
    """Ten rows a class. Both load the model and encode; ours also prints its estimates."""
    with peer() as ask:
        for name in os.environ.get("SETFIT_DATASETS", "mcid").split(","):
            test = load_dataset(name).test
            tested = set(test.texts)
            rows = [row for row in shuffled_rows(name, 0) if row[0] not in tested]
            train = as_table(first_of_each_class(rows, 10))
            classifier, seconds = timed(
                fit, train, encoder="minilm", settings={"encoder.cache": False}
            )
            nearest = [row["nearest"] for row in predict(classifier, test.texts)]
            model = classifier.model.method.encoder.source.location
            answer = ask(peer="setfit", model=model, test=list(test.texts), **train)
            emit(
                part="setfit",
                dataset=name,
                accuracy=round(100 * np.mean(np.array(nearest) == test.labels), 1),
                their_accuracy=round(100 * np.mean(np.array(answer["answers"]) == test.labels), 1),
                seconds=seconds,
                their_seconds=round(answer["seconds"], 2),
            )


if __name__ == "__main__":
    parts_asked({"bertopic": bertopic, "setfit": setfit})
