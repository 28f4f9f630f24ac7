import random

import pytest

from bolt_core import BoltError
from bolt_workflow import fit, predict
from bolt_workflow.explaining import MOST_TRIALS

FRAMES = {
    "English": (["where is my {}", "{} please", "i ask about the {}"], ["parcel", "invoice"]),
    "Chinese": (["请问{}在哪里", "我想知道{}", "关于{}的问题"], ["快递", "发票"]),
    "Thai": (["ขอถามเรื่อง{}", "{}อยู่ที่ไหน", "ช่วยดู{}ให้หน่อย"], ["พัสดุ", "บัญชี"]),
    "Hindi": (["मेरा {} कहाँ है", "{} के बारे में", "मुझे {} चाहिए"], ["पार्सल", "बिल"]),
}


def fit_frames(language):
    frames, words = FRAMES[language]
    rows = [{"text": frame.format(word), "label": word} for frame in frames for word in words]
    return fit(rows, encoder="tfidf", false_reject=0, turns=0), rows


@pytest.mark.parametrize("language", FRAMES)
def test_the_word_that_tells_the_classes_apart_comes_first(language):
    classifier, rows = fit_frames(language)
    for row in predict(classifier, rows, explain=True):
        assert row["explanation"].split(", ")[0] == row["label"]


def test_a_long_text_costs_a_bounded_number_of_predictions(monkeypatch):
    classifier, _ = fit_frames("English")
    rng, method, tried = random.Random(0), classifier.model.method, []
    words = ["".join(rng.choices("dfgjqxz", k=4)) for _ in range(50_000)]
    words[200] = words[250] = "Invoice"
    plain = method.predict
    monkeypatch.setattr(method, "predict", lambda texts: tried.extend(texts) or plain(texts))
    (row,) = predict(classifier, [" ".join(words)], explain=True)
    assert row["explanation"].split(", ")[0] == "Invoice"
    assert len(tried) <= 1 + MOST_TRIALS
    assert max(map(len, tried[1:])) <= 3_000


@pytest.mark.slow
def test_a_rejection_is_explained_by_the_strange_words(demo):
    classifier = fit(*zip(*demo.labelled, strict=True), turns=0, false_reject=0.3)
    (row,) = predict(classifier, ["Where is my giraffe?"], explain=True)
    assert (row["is_unknown"], row["explanation"].split(", ")[0]) == (True, "giraffe")


def test_the_nearest_examples_come_from_the_labelled_file(write_csv, tmp_path):
    classifier, rows = fit_frames("English")
    labelled = write_csv(tmp_path / "labelled.csv", [row.values() for row in rows] + [("x", "")])
    found, empty = predict(classifier, ["so where is my invoice", ""], labeled=labelled)
    assert (found["example"], found["example_label"]) == ("where is my invoice", "invoice")
    assert len({found["example"], found["example_2"], found["example_3"]}) == 3
    assert (empty["explanation"], empty["example"]) == (None, None)
    with pytest.raises(BoltError, match="also the input"):
        predict(classifier, ["parcel"], labeled=labelled, out=labelled)
