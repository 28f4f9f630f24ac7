"""Encoding beside ONNX Runtime's and OpenVINO's own int8, and what int8 costs in score.

ONNXRUNTIME_PYTHON and OPENVINO_PYTHON name the Pythons of the peers' environments.
LONG_TEXTS may name a CSV file with a `text` column, to use in place of `20ng`.
"""

import csv
import json
import os
import random
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from statistics import mean, median
from time import process_time
from typing import Any

import numpy as np
from measuring import emit, parts_asked

from bolt_core import create_encoder, load_dataset, run

PEERS = ("onnxruntime", "openvino")
ROUNDS, SAMPLES = 7, 32
#: The texts of a round, and the batch sizes that each peer tries.
SIZES = {"short": (400, (8, 32, 64)), "long": (24, (1, 4, 8))}
PRECISION_PANEL = {"minilm": ("banking", "hwu", "mcid"), "mpnet": ("hwu", "mcid")}


def shuffled(texts: Sequence[str]) -> list[str]:
    distinct = list(dict.fromkeys(texts))
    return random.Random(0).sample(distinct, len(distinct))


def long_texts() -> Sequence[str]:
    if "LONG_TEXTS" not in os.environ:
        return load_dataset("20ng").train.texts
    with Path(os.environ["LONG_TEXTS"]).open(encoding="utf-8", newline="") as file:
        return [row["text"] for row in csv.DictReader(file)]


@contextmanager
def peer(name: str, samples: list[str]) -> Iterator[Callable[..., dict[str, Any]]]:
    line = [
        os.environ[f"{name.upper()}_PYTHON"],
        Path(__file__).with_name("encoding_peer.py"),
        name,
    ]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as other:

        def encode(texts: list[str], batch_size: int) -> dict[str, Any]:
            job = {"texts": texts, "batch_size": batch_size}
            print(json.dumps(job), file=other.stdin, flush=True)
            return json.loads(other.stdout.readline())

        print(json.dumps(samples), file=other.stdin, flush=True)
        encode(samples, 1)
        yield encode


def speed() -> None:
    """The sides take turns on the same texts, by CPU time. A peer's best batch size counts."""
    ours = create_encoder("minilm", {"cache": False, "device": "cpu"})
    exact = create_encoder("minilm", {"cache": False, "device": "cpu", "precision": "fp32"})

    def bolt(texts: list[str]) -> dict[str, Any]:
        started = process_time()
        return {"vectors": ours.encode(texts), "seconds": process_time() - started}

    kinds = {"short": shuffled(load_dataset("banking").train.texts), "long": shuffled(long_texts())}
    samples = [text for texts in kinds.values() for text in texts[-SAMPLES:]]
    bolt(samples)
    with ExitStack() as stack:
        peers = {name: stack.enter_context(peer(name, samples)) for name in PEERS}
        for kind, (size, batch_sizes) in SIZES.items():
            sides = {("bolt", 0): bolt} | {
                (name, batch_size): partial(peers[name], batch_size=batch_size)
                for batch_size, name in product(batch_sizes, PEERS)
            }
            rounds = [kinds[kind][turn * size :][:size] for turn in range(ROUNDS)]
            answers = [{side: encode(texts) for side, encode in sides.items()} for texts in rounds]
            rates = {
                side: median(size / each[side]["seconds"] for each in answers) for side in sides
            }
            truth, figures = exact.encode(rounds[0]), {}
            for side in sorted(sides, key=rates.get):
                cosine = np.mean(np.sum(truth * answers[0][side]["vectors"], axis=1), dtype=float)
                figures[side[0]] = {
                    "texts_a_second": round(rates[side], 1),
                    "batch_size": side[1] or None,
                    "cosine_to_fp32": round(cosine, 4),
                }
            fastest = max((side for side in sides if side[0] in PEERS), key=rates.get)
            ratio = median(
                each[fastest]["seconds"] / each["bolt", 0]["seconds"] for each in answers
            )
            emit(part="speed", texts=kind, **figures, ratio=round(ratio, 2))


def precision() -> None:
    for name, datasets in PRECISION_PANEL.items():
        encoders = {
            "tuned": create_encoder(name),
            "fp32": create_encoder(name, {"precision": "fp32"}),
        }
        cells = list(product(map(load_dataset, datasets), (0.1, 1.0), range(5)))
        for method, metric in (("ostc-fast", "f1"), ("gcd-fast", "acc")):
            scores = {
                side: mean(
                    run(data, method, encoder=encoder, kcr=0.5, lar=lar, fold=fold).metrics[metric]
                    for data, lar, fold in cells
                )
                for side, encoder in encoders.items()
            }
            rounded = {side: round(score, 2) for side, score in scores.items()}
            emit(
                part="precision",
                encoder=name,
                datasets=datasets,
                cells=len(cells),
                metric=metric,
                **rounded,
            )


if __name__ == "__main__":
    parts_asked({"speed": speed, "precision": precision})
