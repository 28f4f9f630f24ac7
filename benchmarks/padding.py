"""Times training steps with a batch packed end to end, and split into groups of similar length."""

import json
from time import process_time

import numpy as np

from bolt_core import create_encoder, load_dataset
from bolt_encoders.training.tokens import Tokens
from bolt_encoders.training.transformer import TrainableTransformer
from bolt_encoders.training.tuned import TunedEncoder, Tuning

#: The dataset, the blocks that train, the batch size and the number of steps.
CASES = [
    ("banking", 2, 32, 16),
    ("banking", "all", 32, 8),
    ("clinc", 1, 128, 5),
    ("hwu", 2, 32, 16),
]


def seconds(model: TrainableTransformer, tokens: Tokens, batch_size: int, packs: bool) -> float:
    model._packs, started = packs, process_time()
    for start in range(0, len(tokens), batch_size):
        model(tokens[start : start + batch_size]).sin().sum().backward()
        model.zero_grad()
    return process_time() - started


if __name__ == "__main__":
    encoder = TunedEncoder(create_encoder("minilm", {"device": "cpu"}), Tuning())
    for dataset, trains, batch_size, steps in CASES:
        texts = load_dataset(dataset).train.texts
        rows = np.random.default_rng(0).choice(len(texts), batch_size * steps, replace=False)
        model = TrainableTransformer(encoder, trains)
        tokens = model.prepare([texts[row] for row in rows])
        model.train()
        rounds = [[seconds(model, tokens, batch_size, p) for p in (True, False)] for _ in range(4)]
        packed, split = np.median(rounds[1:], axis=0)
        print(json.dumps({"dataset": dataset, "trains": trains, "ratio": round(split / packed, 2)}))
