"""Runs a peer for peers.py or distilling.py, in its own environment. It imports nothing of BOLT.

A job arrives as a JSON line on standard input, and its answer leaves as one. Imports, and a
small first job that loads or compiles the rest, stay out of the timings.
"""

import gc
import json
import os
import re
import sys
from collections import Counter
from contextlib import redirect_stdout
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time
from unittest.mock import patch

import numpy as np

FASTTEXT = {"epoch": 50, "lr": 1.0, "wordNgrams": 2, "minn": 3, "maxn": 6, "bucket": 200_000}
ONNX_MINILM = "Xenova/all-MiniLM-L6-v2"
TORCH_STACK = ("sentence-transformers", "transformers", "torch", "scikit-learn")
# On one thread this is faster than the peers' default of 32, by half on long texts.
ENCODING_BATCH = 8
TOKENS_IN_A_PAIRED_TEXT = 64
# The head of the scorer's own baseline. The default one weighs no classes, and these are skewed.
SETFIT_HEAD = {"C": 10, "class_weight": "balanced", "max_iter": 500}


def bertopic(texts, vectors):
    from bertopic import BERTopic

    embeddings = np.load(vectors)
    started = perf_counter()
    topics, _ = BERTopic().fit_transform(texts, embeddings)
    return {"seconds": perf_counter() - started, "answers": list(map(int, topics))}


def fit_and_predict(library, fit, test):
    """Time both steps. `fit` gives the classes, a function from texts to chances, and a note."""
    started = process_time()
    classes, chances_of, setup = fit()
    fitted = process_time()
    chances = chances_of(test)
    return {
        "fit_seconds": fitted - started,
        "predict_seconds": process_time() - fitted,
        "nearest": [classes[index] for index in chances.argmax(axis=1)],
        "score": (-chances.max(axis=1)).tolist(),
        "setup": setup,
        "versions": {name: version(name) for name in (library, *TORCH_STACK)},
    }


def autointent(model, revision, text, label, test):
    """Its lightest preset, in fp32: it has no setting for encoding in less."""
    from autointent import Dataset, Pipeline
    from autointent.configs import LoggingConfig, SentenceTransformerEmbeddingConfig
    from autointent.utils import load_preset

    preset = load_preset("classic-light")
    # It warns that its other decision rules only cost time without out-of-scope examples.
    preset["search_space"][-1]["search_space"] = [{"module_name": "argmax"}]
    # It collects garbage after every trial, which would walk all that the imports made.
    gc.freeze()
    classes, seen, splits = sorted(set(label)), Counter(), {"train": [], "validation": []}
    # It validates on a fifth of the rows, and its own split fails if that misses a small class.
    for line, name in zip(text, label, strict=True):
        row = {"utterance": line, "label": classes.index(name)}
        splits["validation" if seen[name] % 5 == 2 else "train"].append(row)
        seen[name] += 1

    def fit():
        pipeline = Pipeline.from_optimization_config(preset)
        encoder = {"model_name": model, "revision": revision, "batch_size": ENCODING_BATCH}
        pipeline.set_config(SentenceTransformerEmbeddingConfig(**encoder))
        pipeline.set_config(LoggingConfig(project_dir=scratch, report_to=["none"]))
        pipeline.fit(Dataset.from_dict(splits))
        scorer = pipeline.nodes["scoring"].module
        return classes, scorer.predict, {"scorer": scorer.name}

    # Its trials share an embedding cache, which has to start empty.
    with TemporaryDirectory() as scratch, patch.dict(os.environ, XDG_CACHE_HOME=scratch):
        return fit_and_predict("autointent", fit, test)


def setfit(model, revision, text, label, test, steps):
    """In bf16. With no `steps` of fine-tuning it fits the head alone, the least that it can do."""
    import torch
    from setfit import SetFitModel, Trainer, TrainingArguments

    def fine_tune(classifier):
        body = classifier.model_body
        # The trainer ignores its own `max_length`, and its `use_amp` means fp16 on a GPU.
        whole, body.max_seq_length = body.max_seq_length, TOKENS_IN_A_PAIRED_TEXT
        # Cached casts would keep the weights as they were before the first step.
        with TemporaryDirectory() as scratch, torch.autocast("cpu", cache_enabled=False):
            options = TrainingArguments(
                scratch, max_steps=steps, save_strategy="no", report_to="none"
            )
            Trainer(classifier, options).train_embeddings(text, label)
        body.max_seq_length = whole

    def fit():
        classifier = SetFitModel.from_pretrained(
            model, revision=revision, head_params=SETFIT_HEAD, normalize_embeddings=True
        )
        if steps:
            fine_tune(classifier)
        classifier.model_body.bfloat16()
        # This is what `train_classifier` does, but that takes no batch size.
        head = classifier.model_head.fit(classifier.encode(text, ENCODING_BATCH), label)
        chances_of = partial(classifier.predict_proba, batch_size=ENCODING_BATCH, as_numpy=True)
        return head.classes_.tolist(), chances_of, {"steps": steps}

    return fit_and_predict("setfit", fit, test)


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
    runners = bertopic, autointent, setfit, fasttext, model2vec, onnxruntime
    peers = {each.__name__: each for each in runners}
    for line in sys.stdin:
        job = json.loads(line)
        with redirect_stdout(sys.stderr):
            answer = peers[job.pop("peer")](**job)
        print(json.dumps(answer), flush=True)
