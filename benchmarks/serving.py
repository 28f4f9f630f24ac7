"""`bolt serve` on loopback: its speed against plain services, and how it bears overload.

ONNXRUNTIME_PYTHON and OPENVINO_PYTHON name the Pythons of the peers' environments.
"""

import argparse
import asyncio
import json
import os
import random
import subprocess
import sys
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count, product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import psutil
from encoding import PEERS, SAMPLES, shuffled
from measuring import emit, parts_asked
from sklearn.linear_model import LogisticRegression

from bolt_core import create_encoder, load_dataset
from bolt_workflow import fit, predict

Post = Callable[[list[str]], Awaitable[tuple[int, Any, float]]]

ROUNDS, TRAINING_ROWS = 5, 2000
OVERLOAD_CLIENTS, OVERLOAD_TEXTS = 64, 100
PAUSE_AFTER_REFUSAL = 0.1
SCORE_TOLERANCE = 2e-4

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--dataset", default="banking")
parser.add_argument("--seconds", type=float, default=5, help="of each round of `speed`")
parser.add_argument("--minutes", type=float, default=10, help="of `overload`")
OPTIONS, sys.argv[1:] = parser.parse_known_args()
DATA = load_dataset(OPTIONS.dataset)
STEP = max(1, len(DATA.train.texts) // TRAINING_ROWS)
TEXTS, LABELS = DATA.train.texts[::STEP], DATA.train.labels[::STEP]


@contextmanager
def started(*arguments: object) -> Iterator[tuple[int, psutil.Process]]:
    with subprocess.Popen(list(map(str, arguments)), stdout=subprocess.PIPE) as server:
        try:
            port = urlsplit(json.loads(server.stdout.readline())["url"]).port
            yield port, psutil.Process(server.pid)
        finally:
            server.terminate()


@contextmanager
def bolt_serve(
    texts: Sequence[str], labels: Sequence[str]
) -> Iterator[tuple[int, psutil.Process, Path]]:
    with TemporaryDirectory() as scratch:
        model = Path(scratch, "model")
        fit(texts, labels, out=model, encoder="minilm", turns=0)
        line = sys.executable, "-m", "bolt_core", "serve", model, "--port=0", "--json"
        with started(*line) as server:
            yield *server, model


@contextmanager
def plain_service(peer: str) -> Iterator[tuple[int, psutil.Process]]:
    linear = LogisticRegression().fit(create_encoder("minilm").encode(TEXTS), LABELS)
    head = {
        "weights": linear.coef_.tolist(),
        "biases": linear.intercept_.tolist(),
        "classes": linear.classes_.tolist(),
        "samples": shuffled(TEXTS)[:SAMPLES],
    }
    with TemporaryDirectory() as scratch:
        (file := Path(scratch, "head.json")).write_text(json.dumps(head))
        script = Path(__file__).with_name("serving_baseline.py")
        with started(os.environ[f"{peer.upper()}_PYTHON"], script, peer, file) as server:
            yield server


def load(port: int, clients: int, seconds: float, step: Callable[[Post], Awaitable[None]]) -> float:
    """Each client repeats `step` on its own connection. Gives the seconds that it all took.

    HTTP is written by hand, since a client library would take as much CPU as the server does.
    """

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)

        async def post(texts: list[str]) -> tuple[int, Any, float]:
            body, sent = json.dumps({"texts": texts}).encode(), perf_counter()
            writer.write(
                b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
                b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
            )
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            answer = await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
            return int(head.split()[1]), json.loads(answer), perf_counter() - sent

        while perf_counter() < start + seconds:
            await step(post)
        writer.close()

    async def everyone() -> None:
        await asyncio.gather(*(client() for _ in range(clients)))

    start = perf_counter()
    asyncio.run(everyone())
    return perf_counter() - start


def percentiles(seconds: list[float]) -> dict[str, float]:
    return {f"p{p}_ms": round(1000 * np.percentile(seconds, p), 1) for p in (50, 99) if seconds}


def one_text_a_request(
    port: int, process: psutil.Process, clients: int, texts: Iterator[str]
) -> dict[str, float]:
    waits = []

    async def step(post: Post) -> None:
        status, _, wait = await post([next(texts)])
        assert status == 200
        waits.append(wait)

    load(port, clients, OPTIONS.seconds / 5, step)
    waits.clear()
    cpu_before = sum(process.cpu_times()[:2])
    seconds = load(port, clients, OPTIONS.seconds, step)
    return {
        "requests_a_second": round(len(waits) / seconds, 1),
        **percentiles(waits),
        "cpu_ms_a_request": round(
            1000 * (sum(process.cpu_times()[:2]) - cpu_before) / len(waits), 2
        ),
    }


def speed() -> None:
    """The servers take turns, and each figure is the median of its rounds. No text comes twice."""
    asked = shuffled(DATA.test.texts)
    with ExitStack() as stack:
        servers = {"bolt": stack.enter_context(bolt_serve(TEXTS, LABELS))[:2]}
        servers |= {peer: stack.enter_context(plain_service(peer)) for peer in PEERS}
        texts = {name: (f"{t} {lap}" for lap in count() for t in asked) for name in servers}
        for clients in (1, 32):
            rounds = {name: [] for name in servers}
            for _, name in product(range(ROUNDS), servers):
                rounds[name].append(one_text_a_request(*servers[name], clients, texts[name]))
            figures = {
                name: {key: median(one[key] for one in each) for key in each[0]}
                for name, each in rounds.items()
            }
            rates = [each["requests_a_second"] for each in figures.values()]
            costs = [each["cpu_ms_a_request"] for each in figures.values()]
            emit(
                part="speed",
                dataset=DATA.name,
                clients=clients,
                **figures,
                ratio=round(rates[0] / max(rates[1:]), 2),
                ratio_by_cpu_time=round(min(costs[1:]) / costs[0], 2),
            )


def overload() -> None:
    """Clients offer three times what the queue holds. Each answer is checked against `predict`."""
    rng, texts = random.Random(0), list(DATA.test.texts)
    waits: dict[int, list[float]] = {200: [], 503: []}
    megabytes: dict[int, int] = {}
    tally = Counter(checked=0, wrong=0)
    with bolt_serve(DATA.train.texts, DATA.train.labels) as (port, process, model):
        expected = dict(zip(texts, predict(model, texts), strict=True))
        start = perf_counter()

        async def step(post: Post) -> None:
            asked = rng.sample(texts, OVERLOAD_TEXTS)
            status, answer, wait = await post(asked)
            waits[status].append(wait)
            tenth = min(9, int(10 * (perf_counter() - start) / (60 * OPTIONS.minutes)))
            megabytes[tenth] = max(megabytes.get(tenth, 0), process.memory_info().rss // 10**6)
            if status == 503:
                await asyncio.sleep(PAUSE_AFTER_REFUSAL)
                return
            for text, got in zip(asked, answer["predictions"], strict=True):
                right = expected[text]
                # Both are rounded to four places, and a batch can tip the last.
                numbers = {name: right[name] for name in ("score", "confidence")}
                is_close = all(abs(got[k] - v) <= SCORE_TOLERANCE for k, v in numbers.items())
                is_right = is_close and got | numbers == right
                tally.update(checked=1, wrong=int(not is_right))

        load(port, OVERLOAD_CLIENTS, 60 * OPTIONS.minutes, step)
    emit(
        part="overload",
        dataset=DATA.name,
        minutes=OPTIONS.minutes,
        answered={"requests": len(waits[200]), **percentiles(waits[200])},
        refused={"requests": len(waits[503]), **percentiles(waits[503])},
        texts=tally,
        peak_megabytes_by_tenth=list(megabytes.values()),
    )


if __name__ == "__main__":
    parts_asked({"speed": speed, "overload": overload})
