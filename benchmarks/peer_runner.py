"""Runs a peer for peers.py or distilling.py, in its own environment. It imports nothing of BOLT.

A job arrives as a JSON line on standard input, and its answer leaves as one. Imports, and a
small first job that lets numba compile, stay out of the timings.
"""

import json
import re
import sys
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import numpy as np

FASTTEXT = {"epoch": 50, "lr": 1.0, "wordNgrams": 2, "minn": 3, "maxn": 6, "bucket": 200_000}
ONNX_MINILM = "Xenova/all-MiniLM-L6-v2"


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


def fasttext(model, text, label, test):
    """Word pairs and character n-grams, with the rate and epochs that did best on dev rows."""
    from fasttext import train_supervised

    def spaced(line):
        return " ".join(re.findall(r"\w+|[^\w\s]", line.lower()))

    with TemporaryDirectory() as scratch:
        lines = (
            f"__label__{name} {spaced(line)}\n" for line, name in zip(text, label, strict=True)
        )
        Path(scratch, "train.txt").write_text("".join(lines), encoding="utf-8")
        classifier = train_supervised(f"{scratch}/train.txt", thread=1, verbose=0, **FASTTEXT)
    answers = zip(*classifier.predict(list(map(spaced, test)), k=-1), strict=True)
    rows = [dict(zip(*answer, strict=True)) for answer in answers]
    return {
        "classes": [name.removeprefix("__label__") for name in classifier.labels],
        "chances": [[float(row.get(name, 0)) for name in classifier.labels] for row in rows],
    }


@cache
def static_model(model):
    from model2vec.distill import distill

    return distill(model, device="cpu")


def model2vec(model, text, label, test):
    """Token vectors distilled from the teacher's encoder, and the library's own classifier."""
    from model2vec.train import StaticModelForClassification

    classifier = StaticModelForClassification.from_static_model(model=static_model(model))
    classifier.fit(text, label, device="cpu")
    chances = classifier.predict_proba(test).tolist()
    return {"classes": list(map(str, classifier.classes)), "chances": chances}


def onnxruntime(texts):
    """Texts a CPU second on one thread, by batch size: in int8, and sorted by length."""
    import onnxruntime as ort
    from huggingface_hub import hf_hub_download
    from onnxruntime.quantization import quantize_dynamic
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(ONNX_MINILM, "tokenizer.json"))
    tokenizer.no_padding()
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    with TemporaryDirectory() as scratch:
        # Fusing the graph first, with the library's optimiser, makes it slower on short texts.
        quantize_dynamic(hf_hub_download(ONNX_MINILM, "onnx/model.onnx"), f"{scratch}/int8.onnx")
        session = ort.InferenceSession(f"{scratch}/int8.onnx", options)

    def rate(size):
        started = process_time()
        rows = sorted((each.ids for each in tokenizer.encode_batch_fast(texts)), key=len)
        for start in range(0, len(rows), size):
            batch = rows[start : start + size]
            ids = np.array([row + [0] * (len(batch[-1]) - len(row)) for row in batch])
            given = {"input_ids": ids, "attention_mask": ids.clip(max=1), "token_type_ids": 0 * ids}
            np.einsum("btd,bt->bd", session.run(None, given)[0], (ids > 0).astype(np.float32))
        return round(len(texts) / (process_time() - started))

    return {size: rate(size) for size in (8, 16, 32)}


if __name__ == "__main__":
    peers = {each.__name__: each for each in (bertopic, setfit, fasttext, model2vec, onnxruntime)}
    for line in sys.stdin:
        job = json.loads(line)
        with redirect_stdout(sys.stderr):
            answer = peers[job.pop("peer")](**job)
        print(json.dumps(answer), flush=True)
