"""A student beside its teacher, fastText and model2vec, and `predict` beside ONNX Runtime.

quality  scores the benchmark's intent sets, or the labelled files that are given
speed    classifies a million distinct short texts, from CSV to CSV. Set OMP_NUM_THREADS=1.

PEER_PYTHON names the Python of an environment with
`pip install fasttext-community 'model2vec[distill,train]' onnxruntime onnx`.
"""

import argparse
import random
import resource
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import NamedTuple

import numpy as np
from measuring import INTENT_SETS, as_table, command, distinct_pairs, emit
from peers import peer
from sklearn.metrics import f1_score, roc_auc_score

from bolt_core import Access, load_dataset
from bolt_core.protocol import Protocol, make_split
from bolt_datasets import open_table, table_writer
from bolt_workflow import Classifier, distill, fit
from bolt_workflow.referring import Referral

UNKNOWN, PEERS = "unknown", ("fasttext", "model2vec")
Pairs = list[tuple[str, str]]


class Task(NamedTuple):
    labelled: Pairs
    traffic: list[str]
    test: Pairs


def intent_task(name: str, split: str, fold: int) -> Task:
    """Half of the classes are known, and a tenth of their rows are labelled."""
    made = make_split(
        load_dataset(name), Protocol(0.5, 0.1, fold, split=split), [Access.UNLABELLED]
    )
    names, rows = [*made.known, UNKNOWN], made.training.labelled
    return Task(
        [(text, names[id_]) for text, id_ in zip(rows.texts, rows.labels, strict=True)],
        list(dict.fromkeys(made.training.unlabelled)),
        [
            (t, names[min(id_, len(made.known))])
            for t, id_ in zip(made.texts, made.truth, strict=True)
        ],
    )


def file_task(path: Path, draw: int) -> Task:
    """The first 70% is traffic. The first 30% has labels too, but for a quarter of the classes."""
    batch, chance = open_table(path, labels="required").read(quiet=True), random.Random(draw)
    pairs = zip(batch.texts, batch.labels, strict=True)
    rows = list(
        {text.casefold(): (text, label) for text, label in pairs if text and label}.values()
    )
    chance.shuffle(rows)
    first, second = int(0.3 * len(rows)), int(0.7 * len(rows))
    sizes = Counter(label for _, label in rows[:first] if label != "__none__")
    large = [label for label, size in sizes.most_common()[1:] if size >= 0.015 * first]
    known = {label for label in sizes if sizes[label] >= 3}
    known -= set(chance.sample(large, max(1, round(len(large) / 4))))
    labelled = [row for row in rows[:first] if row[1] in known]
    return Task(labelled, [text for text, _ in rows[:second]], rows[second:])


def figures(task: Task, nearest: list[str], score: list[float]) -> dict[str, float]:
    truth = np.array([label for _, label in task.test])
    is_known = np.isin(truth, [label for _, label in task.labelled])
    truth, nearest = truth[is_known], np.array(nearest)[is_known]
    return {
        "macro_f1": f1_score(truth, nearest, labels=np.unique(truth), average="macro"),
        "auroc": roc_auc_score(~is_known, score),
    }


def own_figures(task: Task, model: Classifier | Referral) -> dict[str, float]:
    texts, truth = zip(*task.test, strict=True)
    answer = {name: np.array(values) for name, values in model.columns(texts).items()}
    is_known = np.isin(truth, [label for _, label in task.labelled])
    return figures(task, answer["nearest"], answer["score"]) | {
        "known_rejected": answer["is_unknown"][is_known].mean(),
        "unknown_rejected": answer["is_unknown"][~is_known].mean(),
        "accuracy": (answer["nearest"] == truth)[is_known].mean(),
        "confidence": answer["confidence"][is_known].mean(),
    }


def peer_figures(task: Task, teacher: Classifier, name: str, ask: Callable) -> dict[str, float]:
    """It learns the teacher's predictions, with unknown as a class. The better score counts."""
    answer = ask(
        peer=name,
        model=teacher.model.method.encoder.source.location,
        text=task.traffic,
        label=[str(id_) for id_ in teacher.decide(task.traffic).label],
        test=[text for text, _ in task.test],
    )
    chances = np.zeros((len(task.test), len(teacher.classes) + 1))
    chances[:, list(map(int, answer["classes"]))] = answer["chances"]
    nearest = np.array(teacher.classes)[chances[:, :-1].argmax(axis=1)]
    scores = chances[:, -1], -chances[:, :-1].max(axis=1)
    return max((figures(task, nearest, score) for score in scores), key=lambda f: f["auroc"])


def compare(task: Task, options: argparse.Namespace, ask: Callable) -> Iterator[tuple[str, dict]]:
    task = task._replace(traffic=task.traffic[: options.texts])
    unlabelled = task.traffic if options.teacher == "ostc-semi" else None
    teacher = fit(as_table(task.labelled), unlabeled=unlabelled, method=options.teacher, turns=0)
    student = distill(teacher, task.traffic)
    yield "teacher", own_figures(task, teacher)
    yield "student", own_figures(task, student) | {"agreement": student.distillation["agreement"]}
    yield "both", own_figures(task, Referral(student, teacher))
    for name in filter(None, options.peers.split(",")):
        yield name, peer_figures(task, teacher, name, ask)


def quality(options: argparse.Namespace) -> None:
    draws = list(map(int, options.draws.split(",")))
    tasks = {path.stem: [file_task(path, draw) for draw in draws] for path in options.files} or {
        name: [intent_task(name, options.split, fold) for fold in draws] for name in INTENT_SETS
    }
    with peer() as ask:
        for name, each in tasks.items():
            runs = [dict(compare(task, options, ask)) for task in each]
            for model, keys in runs[0].items():
                means = {
                    key: round(100 * np.mean([r[model][key] for r in runs]), 1) for key in keys
                }
                emit(set=name, texts=len(each[0].traffic[: options.texts]), model=model, **means)


def speed(options: argparse.Namespace) -> None:
    """Each text is the first half of one banking query and the second half of another."""
    task, chance, texts = intent_task("banking", "test", 0), random.Random(0), {}
    words = [text.split() for text, _ in distinct_pairs(load_dataset("banking").train)]
    while len(texts) < options.rows:
        first, second = chance.sample(words, 2)
        texts[" ".join(first[: len(first) // 2] + second[len(second) // 2 :])] = None
    texts = list(texts)
    teacher = fit(as_table(task.labelled), unlabeled=task.traffic, turns=0)
    with TemporaryDirectory() as scratch, peer() as ask:
        model, file, out = (Path(scratch, name) for name in ("student", "in.csv", "out.csv"))
        started = process_time()
        distill(teacher, task.traffic, out=model)
        emit(part="distill", texts=len(task.traffic), cpu_seconds=round(process_time() - started))
        encoding = max(ask(peer="onnxruntime", texts=texts[:5_000]).values())
        for rows in (options.rows // 10, options.rows):
            with table_writer(file) as writer:
                writer.write({"id": range(rows), "text": texts[:rows]})
            before = children_seconds()
            run = command("predict", model, file, "-o", out)
            rate = rows / (children_seconds() - before)
            ratio = round(rate / encoding, 1)
            emit(part="predict", rows=rows, **run, texts_a_cpu_second=round(rate), ratio=ratio)
        emit(part="onnxruntime", texts_a_cpu_second=encoding)


def children_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=["quality", "speed"])
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--teacher", choices=["ostc-semi", "ostc-fast"], default="ostc-semi")
    parser.add_argument("--texts", type=int, help="the most unlabelled texts to give")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--draws", default="0,1,2", help="folds, or seeds of a file's splits")
    parser.add_argument("--peers", default=",".join(PEERS))
    parser.add_argument("--rows", type=int, default=1_000_000)
    asked = parser.parse_args()
    {"quality": quality, "speed": speed}[asked.part](asked)
