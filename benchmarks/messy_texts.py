"""What footers, a preamble and HTML cost `fit` and `discover`, and what reading costs."""

import random
from time import process_time

import numpy as np
from measuring import as_table, distinct_pairs, emit, parts_asked
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from bolt_core import create_encoder, load_dataset
from bolt_encoders.preparing.preparation import Preparation
from bolt_encoders.preparing.windows import Windows
from bolt_workflow import discover, fit

ROWS = 1500
FOOTERS = (
    "This message and its attachments are confidential and meant for the addressee alone. If it "
    "has reached you by mistake, please tell us and then delete it.",
    "Sent through the Northwind help centre as ticket {number}. It was assigned to {name}, who "
    "will answer within two working days. Thank you.",
    "Please think of the environment before printing. Northwind Limited is registered in England "
    "and Wales, and has its office at 12 Harbour Road, Bristol.",
)
NAMES = ("Anna Berg", "Tom", "Priya Nair", "Luis de la Cruz", "Mei Chen", "Olu", "Sam Reed")
MAIL = (
    "<!DOCTYPE html><html><head><style>p {{margin: 0; font-family: Arial}}</style></head><body>"
    '<table width="100%"><tr><td><p class="body">{}</p></td></tr></table></body></html>'
)


def footer(rng: random.Random) -> str:
    return rng.choice(FOOTERS).format(number=rng.randrange(10**6), name=rng.choice(NAMES))


def preamble() -> str:
    words = " ".join(load_dataset("banking").train.texts[::100])
    return words[:2100]


PREAMBLE = preamble()
MESSES = {
    "clean": lambda text, rng: text,
    "one footer on all": lambda text, rng: f"{text}\n\n{FOOTERS[0]}",
    "three footers on most": lambda text, rng: (
        f"{text} {footer(rng)}" if rng.random() < 0.8 else text
    ),
    "preamble": lambda text, rng: f"{PREAMBLE} {text}",
    "html": lambda text, rng: MAIL.format(text),
}


def messy(rows: list[tuple[str, str]], mess: str) -> list[tuple[str, str]]:
    rng = random.Random(len(rows))
    return [(MESSES[mess](text, rng), label) for text, label in rows]


def classifying() -> None:
    """A quarter of `hwu`'s classes are unknown."""
    data, rng = load_dataset("hwu"), random.Random(0)
    train, test = distinct_pairs(data.train), distinct_pairs(data.dev)
    hidden = sorted({label for _, label in train})[::4]
    train = rng.sample([row for row in train if row[1] not in hidden], ROWS)
    is_unknown = np.array([label in hidden for _, label in test])
    for mess in MESSES:
        classifier = fit(as_table(messy(train, mess)), encoder="minilm", turns=0)
        answers = classifier.columns([text for text, _ in messy(test, mess)])
        is_right = np.array(answers["nearest"]) == [label for _, label in test]
        accuracy, auroc = is_right[~is_unknown].mean(), roc_auc_score(is_unknown, answers["score"])
        emit(part="fit", mess=mess, accuracy=round(100 * accuracy, 1), auroc=round(100 * auroc, 1))


def discovering() -> None:
    data = load_dataset("demo")
    rows = distinct_pairs(data.train, data.dev, data.test)
    for mess in MESSES:
        found = discover([text for text, _ in messy(rows, mess)], encoder="minilm")
        ari = adjusted_rand_score([label for _, label in rows], found.cluster)
        emit(part="discover", mess=mess, clusters=len(found.clusters), ari=round(ari, 3))


def speed() -> None:
    """The time to prepare short plain texts, as a share of the time to encode them."""
    rows = distinct_pairs(load_dataset("hwu").train)[:ROWS]
    texts, encoder = [text for text, _ in rows], create_encoder("minilm", {"cache": False})
    encoder.encode(texts[:10])
    start = process_time()
    encoder.encode(texts)
    encoding = process_time() - start
    for mess in ("clean", "three footers on most"):
        preparation = Preparation.learn([text for text, _ in messy(rows, mess)])
        start = process_time()
        Windows.of(preparation(texts), encoder, 4)
        emit(part="speed", fitted_on=mess, share=round((process_time() - start) / encoding, 4))


if __name__ == "__main__":
    parts_asked({"fit": classifying, "discover": discovering, "speed": speed})
