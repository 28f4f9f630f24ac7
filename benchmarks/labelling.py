"""What `bolt label`'s questions are worth when the true labels answer them, and how fast they come.

    python benchmarks/labelling.py worth SET.csv ... [--draws 0,1,2] [--questions 200] [--unlabeled]
    python benchmarks/labelling.py speed [--questions 200]

A set has the columns `text` and `label`. The label `__none__` marks a text of no class.
"""

import argparse
import json
import random
from collections.abc import Iterator
from multiprocessing import Pipe, Process
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from urllib.request import Request, urlopen

import numpy as np
import psutil
from measuring import as_table, distinct_pairs, emit, timed
from sklearn.metrics import f1_score

from bolt_core import load_dataset
from bolt_datasets import open_table
from bolt_datasets.cells import plain_text, text_key
from bolt_datasets.labels import NONE_OF_THESE
from bolt_workflow import fit, label
from bolt_workflow.examples import Examples
from bolt_workflow.labelling.labelling import open_session
from bolt_workflow.labelling.sheet import Sheet, fitting_a_cell

SHARE_IN_INBOX, MESSAGES = 0.7, 20_000

Pairs = list[tuple[str, str]]


def read_set(path: Path) -> Pairs:
    batch = open_table(path, labels="required").read(quiet=True)
    rows = zip(map(fitting_a_cell, batch.texts), batch.labels, strict=True)
    distinct = {text_key(text): (text, name) for text, name in rows if text and name}
    return [(text, name.replace("__none__", NONE_OF_THESE)) for text, name in distinct.values()]


def answer_questions(inbox: Pairs, count: int, out: Path, seed: int) -> None:
    truth = dict(inbox)
    session = open_session(open_table(list(truth)), Examples(), Sheet(out, ()), None, seed)
    for _ in range(count):
        question = session.question()
        session.answer(question, truth[question.text])


def scores(labels: object, traffic: list[str] | None, test: Pairs) -> dict[str, float]:
    """Macro-F1 is over every class of the test rows, so a class that was never met scores 0."""
    classifier = fit(labels, unlabeled=traffic, turns=0)
    texts, truth = map(
        np.array, zip(*(row for row in test if row[1] != NONE_OF_THESE), strict=True)
    )
    answer = classifier.decide(texts.tolist())
    nearest, is_known = (
        np.array(classifier.classes)[answer.nearest],
        np.isin(truth, classifier.classes),
    )
    rejected, expected = answer.is_unknown[is_known].mean(), classifier.expectations
    figures = {
        "macro_f1": f1_score(truth, nearest, labels=np.unique(truth), average="macro"),
        "accuracy": (nearest == truth)[is_known].mean(),
        "rejected": rejected,
    }
    if interval := expected["false_reject_interval"]:
        figures["accuracy_printed"] = expected["accuracy"]
        figures["rejected_printed"] = expected["false_reject"]
        figures["below_interval"] = rejected < interval[0]
        figures["above_interval"] = rejected > interval[1]
    return figures


def runs(path: Path, options: argparse.Namespace) -> Iterator[tuple[str, dict[str, float]]]:
    rows, count = read_set(path), options.questions
    for draw in map(int, options.draws.split(",")):
        shuffled, cut = random.Random(draw).sample(rows, len(rows)), int(SHARE_IN_INBOX * len(rows))
        inbox, test = shuffled[:cut], shuffled[cut:]
        traffic = [text for text, _ in inbox] if options.unlabeled else None
        with TemporaryDirectory() as folder:
            answer_questions(inbox, count, out := Path(folder, "labels.csv"), draw)
            yield f"{count} chosen", scores(out, traffic, test)
        for size in (count, 2 * count):
            yield f"{size} random", scores(as_table(inbox[:size]), traffic, test)


def worth(options: argparse.Namespace) -> None:
    def report(name: str, found: list[tuple[str, dict[str, float]]]) -> None:
        for labels in dict(found):
            own = [figures for each, figures in found if each == labels]
            means = {
                key: round(100 * mean(float(run[key]) for run in own if key in run), 1)
                for key in max(own, key=len)
            }
            emit(part="worth", set=name, labels=labels, unlabeled=options.unlabeled, **means)

    every = []
    for path in options.sets:
        report(path.stem, found := list(runs(path, options)))
        every += found
    report("mean", every)


def speed(options: argparse.Namespace) -> None:
    """The time from an answer to the next question over HTTP, saving included."""
    data = load_dataset("clinc")
    rows = distinct_pairs(data.train, data.dev, data.test)
    truth = {text_key(plain_text(text)): name for text, name in rows}
    inbox = random.Random(0).sample(list(truth), MESSAGES)
    receiver, sender = Pipe(duplex=False)

    def ask(path: str, body: object = None) -> dict:
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        with urlopen(Request(url + path, body and json.dumps(body).encode(), headers)) as answer:
            return json.load(answer)

    with TemporaryDirectory() as folder:
        arguments = {"out": Path(folder, "labels.csv"), "on_ready": sender.send}
        server = Process(target=label, args=[inbox], kwargs=arguments, daemon=True)
        server.start()
        address, start_up = timed(receiver.recv)
        url, token = address.split("#")
        state, waits = ask("state"), []
        for _ in range(options.questions):
            question = state["question"]
            state, seconds = timed(
                ask, "answer", {"id": question["id"], "label": truth[text_key(question["text"])]}
            )
            waits.append(seconds)
        emit(
            part="speed",
            messages=MESSAGES,
            answers=len(waits),
            classes=len(state["classes"]),
            start_up_seconds=start_up,
            median_seconds=median(waits),
            median_of_last_50_seconds=median(waits[-50:]),
            longest_seconds=max(waits),
            progress_seconds=timed(ask, "progress")[1],
            megabytes=psutil.Process(server.pid).memory_info().rss // 10**6,
        )
        server.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=["worth", "speed"])
    parser.add_argument("sets", nargs="*", type=Path)
    parser.add_argument("--draws", default="0,1,2", help="seeds of the splits; tune on others")
    parser.add_argument("--questions", type=int, default=200)
    parser.add_argument("--unlabeled", action="store_true", help="give `fit` the inbox too")
    asked = parser.parse_args()
    {"worth": worth, "speed": speed}[asked.part](asked)
