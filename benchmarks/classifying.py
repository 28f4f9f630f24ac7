"""The time of `fit` with unlabelled traffic, and what `predict` adds to the encoder's."""

import random

from measuring import as_table, distinct_pairs, emit, parts_asked, timed

from bolt_core import create_encoder, load_dataset
from bolt_workflow import fit

LABELLED, UNLABELLED, PREDICTED = 2_000, 20_000, 5_000


def rows_of_clinc() -> tuple[dict[str, list[str]], list[str]]:
    """Labelled rows of half of the intents, and other texts of them all."""
    data = load_dataset("clinc")
    rows = distinct_pairs(data.train, data.dev, data.test)
    random.Random(0).shuffle(rows)
    labelled = [row for row in rows if row[1] in data.classes[::2]][:LABELLED]
    taken = set(labelled)
    return as_table(labelled), [row[0] for row in rows if row not in taken][:UNLABELLED]


def fitting() -> None:
    """The texts are encoded beforehand, so the cache answers."""
    labelled, traffic = rows_of_clinc()
    create_encoder("minilm").encode_layers(labelled["text"] + traffic)
    _, seconds = timed(fit, labelled, unlabeled=traffic, encoder="minilm")
    emit(part="fitting", labelled=LABELLED, unlabelled=len(traffic), seconds=seconds)


def predicting() -> None:
    """With the cache off, on texts that neither model has seen."""
    labelled, others = rows_of_clinc()
    texts, traffic = others[:PREDICTED], others[PREDICTED : 2 * PREDICTED]
    encoder = create_encoder("minilm", {"cache": False})
    for unlabelled in (None, traffic):
        classifier = fit(labelled, unlabeled=unlabelled, encoder=encoder, turns=0)
        encoding, predicting = (timed(f, texts)[1] for f in (encoder.encode, classifier.columns))
        emit(
            part="predicting",
            method=classifier.model.spec.name,
            speed_of_encoder=round(encoding / predicting, 2),
        )


if __name__ == "__main__":
    parts_asked({"fitting": fitting, "predicting": predicting})
