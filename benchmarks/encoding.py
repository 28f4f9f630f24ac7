"""Encoding beside sentence-transformers, and what the lower precision costs in score.

Both sides get the same model, device, threads and distinct texts, with no embedding cache.
"""

from itertools import product
from statistics import mean, median

from measuring import emit, parts_asked, timed

from bolt_core import create_encoder, load_dataset, run
from bolt_encoders.hardware import thread_count

ROUNDS = 3
TEXTS_A_ROUND = {
    "minilm": {"banking": 2500, "20ng": 80},
    "mpnet": {"banking": 500, "20ng": 10},
}
PRECISION_PANEL = {"minilm": ("banking", "hwu", "mcid"), "mpnet": ("hwu", "mcid")}


def speed() -> None:
    import torch
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(thread_count())
    for name, sizes in TEXTS_A_ROUND.items():
        ours = create_encoder(name, {"cache": False})
        theirs = SentenceTransformer(ours.source.location, device=ours.device)
        for dataset, size in sizes.items():
            texts = list(dict.fromkeys(load_dataset(dataset).train.texts))
            size = size if ours.device == "cpu" else len(texts) // (ROUNDS + 1)
            step = len(texts) // size
            for encoder in (ours, theirs):
                encoder.encode(texts[-4:])
            rounds = [texts[start::step][:size] for start in range(ROUNDS)]
            seconds = [
                [timed(each.encode, batch)[1] for each in (ours, theirs)] for batch in rounds
            ]
            emit(
                part="speed",
                encoder=name,
                precision=ours.precision,
                dataset=dataset,
                texts_a_second=round(size / median(a for a, _ in seconds), 1),
                their_texts_a_second=round(size / median(b for _, b in seconds), 1),
                ratio=round(median(b / a for a, b in seconds), 2),
            )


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
