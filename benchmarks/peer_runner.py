"""Runs a peer for peers.py, in the peers' own environment. It imports nothing of BOLT.

A job arrives as a JSON line on standard input, and its answer leaves as one. Imports, and a
small first job that lets numba compile, stay out of the timings.
"""

import json
import sys
from contextlib import redirect_stdout
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np


def bertopic(texts, vectors):
    from bertopic import BERTopic

    embeddings = np.load(vectors)
    started = perf_counter()
    topics, _ = BERTopic().fit_transform(texts, embeddings)
    return {"seconds": perf_counter() - started, "answers": list(map(int, topics))}


def setfit(model, text, label, test):
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    with TemporaryDirectory() as scratch:
        started = perf_counter()
        classifier = SetFitModel.from_pretrained(model)
        # Twenty pairs of each kind a text, as in SetFit's paper. The library's default, every
        # pair, would take many times as long.
        options = TrainingArguments(
            scratch, num_iterations=20, save_strategy="no", report_to="none"
        )
        Trainer(classifier, options, Dataset.from_dict({"text": text, "label": label})).train()
        seconds = perf_counter() - started
    return {"seconds": seconds, "answers": list(map(str, classifier.predict(test)))}


if __name__ == "__main__":
    for line in sys.stdin:
        job = json.loads(line)
        with redirect_stdout(sys.stderr):
            answer = {"bertopic": bertopic, "setfit": setfit}[job.pop("peer")](**job)
        print(json.dumps(answer), flush=True)
