"""Wrote the models and answers in this folder. Run it here with the code of commit 62dcc20.

The rows are the demo's, which are model-written. `encoder` is a tiny BERT with random weights,
because one tuned block of `minilm` takes 7 MB.
"""

import json
import re
from pathlib import Path

import torch
from transformers import BertConfig, BertModel, BertTokenizer

from bolt_core import load_dataset
from bolt_core.digest import content_key
from bolt_workflow import fit, predict

KNOWN = ["cancel_order", "discount_code", "payment_failed", "track_order"]
ENCODER = "./encoder"
EXACT = {"encoder.precision": "fp32"}
MODELS = {
    "fast-unknown-label": {"unknown_label": "product_question"},
    "fast-nearness": {"settings": {"nearness": 0.5}},
    "tuned": {"method": "ostc-tuned", "encoder": ENCODER, "settings": {"layers": 1, **EXACT}},
    "adb": {
        "method": "adb",
        "encoder": ENCODER,
        "settings": {"learning-rate": 0.001, "batch-size": 16, "patience": 50, **EXACT},
    },
}

demo = load_dataset("demo")
words = sorted(set(re.findall(r"\w+", " ".join(demo.train.texts).lower())))
tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
BertTokenizer({token: id_ for id_, token in enumerate(tokens)}).save_pretrained(ENCODER)
torch.manual_seed(0)
sizes = {"hidden_size": 32, "intermediate_size": 64, "max_position_embeddings": 128}
config = BertConfig(vocab_size=len(tokens), num_hidden_layers=2, num_attention_heads=2, **sizes)
config.initializer_range = 0.2
BertModel(config).save_pretrained(ENCODER)

for name, options in MODELS.items():
    classes = [*KNOWN, options.get("unknown_label")]
    rows = zip(demo.train.texts, demo.train.labels, strict=True)
    texts, labels = zip(*(row for row in rows if row[1] in classes), strict=True)
    fit(list(texts), labels, out=name, turns=0, **options)
    if "encoder" in options:
        # A model names its encoder by an absolute path, which would hold on one machine only.
        file = Path(name, "model.json")
        manifest = {**json.loads(file.read_bytes()), "encoder": ENCODER}
        del manifest["checksum"]
        file.write_text(json.dumps({**manifest, "checksum": content_key(manifest)}, indent=2))
    predict(name, list(demo.test.texts[::3]), out=f"{name}.csv")
