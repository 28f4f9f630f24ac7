import json

import numpy as np

from bolt_core import create_encoder, load_dataset
from bolt_encoders import features
from bolt_workflow import Classifier, discover, fit
from bolt_workflow.cli.fit import fit as fit_command

DEMO = load_dataset("demo")
TEXTS, LABELS = list(DEMO.train.texts), list(DEMO.train.labels)
FOOTERS = [
    "This message is confidential. If it has reached you by mistake, please delete it at once.",
    "Northwind Limited is registered in England and Wales, and has its office in Bristol.",
    "Bitte denken Sie an die Umwelt, bevor Sie diese Nachricht ausdrucken. Vielen Dank dafür.",
]


def mailed(texts):
    return [f"<div>{text}</div><p>{FOOTERS[row % 3]}</p>" for row, text in enumerate(texts)]


def test_a_saved_model_answers_mail_as_it_would_the_bare_messages(tmp_path):
    fit(mailed(TEXTS), LABELS, encoder="tfidf", turns=0, out=tmp_path / "model")
    bare = fit(TEXTS, LABELS, encoder="tfidf", turns=0)
    asked = [*DEMO.test.texts, "12345"]
    model = Classifier.load(tmp_path / "model")
    assert model.columns(mailed(asked)) == bare.columns(asked)
    assert model.model.method.encoder.language == "en"
    assert not any(b"confidential" in file.read_bytes() for file in (tmp_path / "model").iterdir())


def test_fit_says_what_it_left_out(tmp_path, capsys):
    texts = [f"{text}\n{FOOTERS[0]}" for text in TEXTS]
    texts += ["<p>Hello</p>", "No.\nOn 3 May, Bo wrote:\n> Yes?", "so very long " * 700]
    texts += [f"Parcel {number} is late" for number in range(10)]
    rows = [{"text": t, "label": c} for t, c in zip(texts, LABELS + LABELS[:1] * 13, strict=True)]
    (file := tmp_path / "rows.json").write_text(json.dumps(rows))
    fit_command(str(file), str(tmp_path / "model"), encoder="tfidf", turns=0, json=True)
    assert json.loads(capsys.readouterr().out)["left_out"] == {
        "markup": 1,
        "quoted_replies": 1,
        "boilerplate": len(TEXTS),
        "passages": [{"excerpt": FOOTERS[0][:60], "rows": len(TEXTS)}],
        "too_long": 1,
        "near_duplicates": 2,
    }
    fit_command(str(file), str(tmp_path / "model"), encoder="tfidf", turns=0)
    assert f'{len(TEXTS)}     "This message is confidential.' in capsys.readouterr().out


def test_footers_make_no_topic_and_no_keyword():
    bare, found = (discover(texts, encoder="tfidf") for texts in (TEXTS, mailed(TEXTS)))
    assert [(c.size, c.name, c.keywords) for c in found.clusters] == [
        (c.size, c.name, c.keywords) for c in bare.clusters
    ]
    assert set(found.clusters[0].typical) <= set(mailed(TEXTS))


def test_an_english_encoder_warns_once_of_other_languages(caplog):
    features._warn_of_english.cache_clear()
    settings, labels = features.ReadingSettings(), np.zeros(0, dtype=int)
    for name, language in [("mpnet", "en"), ("auto", "de"), ("minilm", "de"), ("minilm", "zh")]:
        features.learn_to_read([], labels, create_encoder(name, language=language), settings)
    assert [message[:25] for message in caplog.messages] == ["minilm reads only English"]
