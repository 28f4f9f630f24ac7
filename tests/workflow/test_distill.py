"""A student is an ordinary model that follows its teacher, and runs no encoder."""

import json
import logging

import numpy as np
import pytest

from bolt_core import BoltError, create_encoder
from bolt_core.calibration import Calibration
from bolt_core.contract import assert_contract
from bolt_core.predictions import OpenSetPrediction
from bolt_ostc.lesson import Lesson
from bolt_workflow import Classifier, discover, distill, evaluate, export, fit, predict, promote


@pytest.fixture(scope="module")
def traffic(demo):
    return [text for text, _ in demo.train + demo.dev]


@pytest.fixture(scope="module")
def home(tmp_path_factory, demo, traffic, write_csv):
    folder = tmp_path_factory.mktemp("distill")
    fit(
        write_csv(folder / "labelled.csv", demo.labelled[::2]),
        out=folder / "teacher",
        encoder="tfidf",
        turns=0,
    )
    write_csv(folder / "inbox.csv", [[text] for text in traffic], ["text"])
    distill(folder / "teacher", folder / "inbox.csv", out=folder / "student")
    return folder


@pytest.fixture(scope="module")
def models(home):
    return Classifier.load(home / "student"), Classifier.load(home / "teacher")


@pytest.fixture(scope="module")
def texts(demo):
    return [text for text, _ in demo.test]


def test_it_follows_its_teacher_on_new_texts(models, traffic, texts):
    # A student needs more texts than the demo has, so each is also given in three parts.
    parts = [" ".join(text.split()[start::3]) for text in traffic for start in range(3)]
    teacher = models[1]
    ours, theirs = distill(teacher, traffic + parts).decide(texts), teacher.decide(texts)
    assert (ours.nearest == theirs.nearest)[~theirs.is_unknown].mean() > 0.75
    assert np.corrcoef(ours.score, theirs.score)[0, 1] > 0.6


def test_its_confidence_is_the_chance_of_the_true_class(models, demo):
    texts, labels = zip(*(row for row in demo.test if row[1] in demo.known), strict=True)
    columns = models[0].columns(texts)
    is_right, confidence = np.array(columns["nearest"]) == labels, np.array(columns["confidence"])
    assert confidence.mean() == pytest.approx(is_right.mean(), abs=0.08)
    assert confidence[is_right].mean() > confidence[~is_right].mean()


def test_it_records_its_teacher_and_keeps_no_text(home, models, traffic):
    student, teacher = models
    assert (student.provenance.made_by, student.provenance.parent) == ("distill", teacher.id)
    assert (student.classes, student.description["encoder"]) == (teacher.classes, "none")
    stored = b"".join(file.read_bytes() for file in (home / "student").iterdir())
    assert not [text for text in traffic if text.encode() in stored]


def test_words_that_it_never_saw_push_a_text_towards_unknown(models):
    strange = ["zxqv", "wombat", "quokka", "плюшевый", "axolotl", "fjord", "kumquat", "gnu", "yak"]
    texts = [" ".join(["cancel my order", *strange[:count]]) for count in (0, 3, 9)]
    answer = models[0].decide([*texts, " ".join(strange), "今天北京的天气怎么样", "", "123"])
    assert (np.diff(answer.score[:4]) > 0).all()
    assert answer.is_unknown[[0, 3, 4, 5, 6]].tolist() == [False, True, True, True, True]


def test_agreement_is_measured_on_texts_that_it_did_not_learn(models, traffic, monkeypatch):
    learned, learn = [], Lesson.of
    monkeypatch.setattr(Lesson, "of", lambda m, texts: learned.extend(texts) or learn(m, texts))
    student = distill(models[1], traffic * 2)
    others, found = list(set(traffic) - set(learned)), student.distillation
    assert (found["learned"], found["held_out"]) == (len(learned), len(others))
    assert len(others) == round(len(set(traffic)) / 10)
    assert found["agreement"] == np.mean(
        student.decide(others).label == models[1].decide(others).label
    )
    assert found["speed_up"] == found["speed"] / found["teacher_speed"]
    # Neither repeats nor the order of the rows change it.
    assert student.columns(others) == models[0].columns(others)


def test_stand_ins_for_known_texts_have_their_scores():
    scores = np.array([0.9, 0.1, 0.8, 0.2, 0.3, 0.95])
    answer = OpenSetPrediction(np.zeros(6, int), scores > 0.25, scores)
    lesson = Lesson(list("abcdef"), answer, np.zeros((6, 0)))
    known = Calibration(np.array([0.1, 0.1, 0.1, 0.3, 0.3, 0.3]), 0.05)
    assert lesson.like_known(known).tolist() == [1, 1, 1, 4, 4, 4]
    assert lesson.like_known(None).tolist() == [1, 3]


def test_it_takes_over_the_thresholds_and_can_move_them(models, traffic, texts):
    student = distill(models[1].at(0.3, 0.6), traffic)
    assert (student.budget.false_reject, student.thresholds.min_confidence) == (0.3, 0.6)
    rejected = [models[0].at(rate).decide(texts).is_unknown.sum() for rate in (0, 0.05, 0.3)]
    assert 0 == rejected[0] < rejected[1] < rejected[2] <= student.decide(texts).is_unknown.sum()


def test_a_teacher_with_its_own_boundary_and_no_vectors(scripted):
    random = np.random.default_rng(0)
    rows = zip(random.choice(list("abc"), 300), random.choice(["0.2", "0.95"], 300), strict=True)
    texts = [f"{name} {score} 1 x{chr(0x4E00 + at)}" for at, (name, score) in enumerate(rows)]
    scripted.model.method.encoder = create_encoder("none")
    student = distill(scripted.with_notes(thresholds={"max_score": 0.5}), texts)
    assert student.distillation["class_agreement"] == 1
    assert student.distillation["agreement"] > 0.9
    with pytest.raises(BoltError, match="promises no rate"):
        student.at(0.1)


def test_doubtful_rows_get_the_teachers_answers(models, texts):
    student, teacher = models
    texts = [*texts, ""]
    alone = {
        "student": predict(student, texts, top_k=2),
        "teacher": predict(teacher, texts, top_k=2),
    }
    shares = []
    for doubtful in (0, 0.3, 1):
        rows = predict(student, texts, top_k=2, teacher=teacher, doubtful=doubtful)
        sources = [row.pop("answered_by") for row in rows]
        for at, (row, source) in enumerate(zip(rows, sources, strict=True)):
            assert row == pytest.approx(alone[source][at], abs=2e-4)
        shares.append(np.mean(np.array(sources[:-1]) == "teacher"))
        assert sources[-1] == "student"
    assert shares == [0, pytest.approx(0.3, abs=0.15), 1]


def test_it_is_evaluated_exported_and_explained_as_any_model(home, models, demo, texts, tmp_path):
    rows = [{"text": text, "label": label} for text, label in demo.test]
    assert evaluate(home / "student", rows).rows == {
        "known": sum(label in demo.known for _, label in demo.test),
        "unknown": sum(label in demo.hidden for _, label in demo.test),
    }
    assert export(home / "student", tmp_path / "x").columns(texts) == models[0].columns(texts)
    (row,) = predict(models[0], ["please cancel my subscription"], labeled=home / "labelled.csv")
    assert set(row["explanation"].split(", ")) <= {"cancel", "subscription"}
    assert "cancel" in row["example"].lower()


def test_what_cannot_work_is_refused(home, models, traffic, scripted, tmp_path):
    student, teacher = models
    for message, call in {
        "has 99 distinct": lambda: distill(teacher, [*sorted(set(traffic))[:99], "", "42"] * 3),
        "rejects all": lambda: distill(teacher, [chr(0x4E00 + at) * 9 for at in range(120)]),
        "also the input": lambda: distill(home / "teacher", traffic, out=home / "teacher"),
        "`bolt distill` made": lambda: predict(teacher, ["hi"], teacher=teacher),
        "other classes": lambda: predict(student, ["hi"], teacher=scripted),
        "from 0 to 1": lambda: predict(student, ["hi"], teacher=teacher, doubtful=10),
        "Add --teacher": lambda: predict(student, ["hi"], doubtful=0.1),
    }.items():
        with pytest.raises(BoltError, match=message):
            call()
    discover(traffic[:60], encoder="tfidf", out=tmp_path / "found")
    with pytest.raises(BoltError, match="Promote its teacher"):
        promote(tmp_path / "found", model=home / "student", out=tmp_path / "next")


def test_a_class_that_the_traffic_lacks_is_named(models, traffic, caplog):
    teacher = models[1]
    kept = np.array(traffic)[teacher.decide(traffic).nearest != 0].tolist()
    with caplog.at_level(logging.WARNING, "bolt"):
        distill(teacher, kept)
    assert f"hardly know '{teacher.classes[0]}'," in caplog.text


def test_the_command_prints_agreement_and_speed(home, bolt, tmp_path):
    arguments = "distill", home / "teacher", home / "inbox.csv", "-o", tmp_path / "fast"
    found = json.loads(bolt(*arguments, "--json").stdout)
    printed = bolt(*arguments).stdout
    assert f"prediction for {found['agreement']:.1%}" in printed
    assert "times as fast" in printed
    asked = "--text", "Hello", "--teacher", home / "teacher", "--doubtful", 1, "--json"
    assert json.loads(bolt("predict", tmp_path / "fast", *asked).stdout)["answered_by"] == "teacher"


def test_the_method_keeps_the_contract():
    assert_contract("ostc-student", encoder="tfidf")
