"""Which texts `label` asks about, and what it says of the model."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from bolt_workflow.labelling import learner
from bolt_workflow.labelling.choosing import Chooser
from bolt_workflow.labelling.learner import Belief, Learner, Lesson
from bolt_workflow.labelling.progress import learning_curve, suspects
from bolt_workflow.labelling.sheet import Entry


def of_classes(truth, **sizes):
    seen = Counter()
    return {t: c for t, c in truth.items() if seen.update([c]) or seen[c] <= sizes.get(c, 0)}


def test_the_first_questions_are_of_different_clusters(start, truth, answer):
    some = of_classes(truth, discount_code=50, cancel_order=50, sign_in_problem=50)
    assert len({some[question.text] for question in answer(start(list(some)), some, 4)}) == 3


def test_doubt_and_small_classes_come_first():
    # Each text is as near to its one neighbour, the last text, and to a labelled one.
    chances = {
        "sure of a": [1, 0, 0],
        "a or b": [0.5, 0.5, 0],
        "c or a": [0.4, 0, 0.6],
        "neighbour": [1, 0, 0],
    }
    space = SimpleNamespace(
        texts=list(chances),
        inbox=np.eye(4, dtype=np.float32),
        neighbours=np.full((4, 1), 3),
        likeness=np.array([[0.5], [0.5], [0.5], [0]]),
    )
    lesson = Lesson([], [*"abc"], np.repeat([0, 1, 2], [10, 10, 2]), np.eye(22))
    belief = Belief(lesson, np.array([*chances.values()]), np.full(4, 0.1))
    asked = [(each.text, each.suggestion) for each in Chooser(space, 0).questions([], belief)]
    assert asked[:3] == [("c or a", "c"), ("a or b", "a"), ("sure of a", "a")]


def test_chosen_texts_teach_more_than_as_many_random_ones(start, truth, answer):
    def accuracy(session):
        return np.mean([session.ranking(Entry(text))[0] == truth[text] for text in truth])

    session = start(list(truth))
    answer(session, truth, 60)
    chosen, rng, drawn = accuracy(session), np.random.default_rng(0), []
    for _ in range(10):
        texts = rng.choice(list(truth), 60, replace=False).tolist()
        session.belief = Learner(session.space).learn([Entry(text, truth[text]) for text in texts])
        drawn.append(accuracy(session))
    assert chosen > np.mean(drawn) + np.std(drawn)


def test_every_fifth_question_is_random_and_follows_the_seed(start, truth, answer, out):
    def drawn(seed):
        out.unlink(missing_ok=True)
        asked = answer(start(list(truth), seed=seed), truth, 10)
        return {at: each.text for at, each in enumerate(asked, 1) if each.reason == "random"}

    first = drawn(0)
    assert list(first) == [5, 10]
    assert drawn(0) == first != drawn(1)


def test_copies_and_labelled_texts_are_not_asked_about(start):
    inbox = ["my bill", "My  BILL", "my parcel", "", "a voucher"]
    session = start(inbox, {"text": ["MY PARCEL", "hello"], "label": ["parcel", "greeting"]})
    asked = []
    while question := session.question():
        asked.append(question.key)
        session.answer(question, None)
    assert sorted(asked) == ["a voucher", "my bill"]


def test_a_table_has_no_two_texts_of_one_template(start, truth):
    flood = [f"Your one-time code is {n}. Do not share it with anyone." for n in range(1000, 1300)]
    questions = start([*truth, *flood]).add_questions(20)
    assert sum(each.text in flood and each.reason != "random" for each in questions) <= 1


def test_class_names_alone_give_suggestions(start):
    session = start(["where is my parcel", "pay a bill"], {"label": ["parcel", "bill"]})
    suggested = {each.text: each.suggestion for each in session.add_questions(5)}
    assert suggested == {"where is my parcel": "parcel", "pay a bill": "bill"}


def test_a_learner_that_forgets_rows_agrees_with_a_fresh_one(start, truth, monkeypatch):
    monkeypatch.setattr(learner, "_MOST_LEARNED", 30)
    monkeypatch.setattr(learner, "_MOST_UNANSWERED", 2)
    space = start(list(truth)).space
    entries = [Entry(text, truth[text] * (at % 7 > 0)) for at, text in enumerate(space.texts[:90])]
    used = Learner(space)
    for count in (20, 50, 90, 70):
        belief = used.learn(entries[:count])
    fresh = Learner(space).learn(entries[:70])
    assert len(belief.lesson.entries) == 30
    assert set(belief.lesson.classes) == {entry.label for entry in entries[:70]} - {""}
    np.testing.assert_allclose(belief.chances, fresh.chances, atol=1e-4)
    np.testing.assert_allclose(belief.closest, fresh.closest, atol=1e-4)


def test_the_curve_counts_random_texts_that_the_model_has_not_learned():
    # Texts of a class are alike. The second "a" is unlike all else, and "c" has one text.
    names, reasons = "abbbaaac", ["given"] * 2 + ["doubtful"] + ["random"] * 5
    labels = np.array(["abc".index(name) for name in names])
    kernel = 0.8 * (labels[:, None] == labels) + 0.1 + 0.1 * np.eye(8)
    kernel[4, [0, 5, 6]] = kernel[[0, 5, 6], 4] = 0
    entries = [Entry(str(at), name, reason=reasons[at]) for at, name in enumerate(names)]
    curve = learning_curve(Lesson(entries, [*"abc"], labels, kernel.astype(np.float32)))
    assert [point.answers for point in curve] == [0, 1, 2, 3, 4, 5, 6]
    assert curve[0].accuracy == curve[-1].accuracy == 3 / 5
    assert curve[-1][2:] == pytest.approx((0.2307, 0.8824), abs=1e-4)


def test_the_curve_ends_near_the_true_accuracy(start, truth, answer):
    session = start(list(truth))
    answer(session, truth, 24)
    assert learning_curve(session.belief.lesson) == []
    asked = {question.text for question in answer(session, truth, 126)}
    first, *_, last = learning_curve(session.belief.lesson)
    rest = [text for text in truth if text not in asked]
    accuracy = np.mean([session.ranking(Entry(text))[0] == truth[text] for text in rest])
    assert first.accuracy < last.accuracy
    assert last.low < accuracy < last.high


def test_a_wrong_label_is_offered_until_it_has_had_a_second_look(start, truth):
    rows = of_classes(truth, discount_code=50, sign_in_problem=50)
    slip = next(text for text in rows if "password" in text)
    rows[slip] = "discount_code"
    session = start(list(truth), {"text": list(rows), "label": list(rows.values())})
    suspect = suspects(session.belief.lesson, session.space)[0]
    assert (suspect.text, suspect.suggestion) == (slip, "sign_in_problem")
    session.answer(suspect, "discount_code")
    resumed = start(list(truth))
    assert slip not in [each.text for each in suspects(resumed.belief.lesson, resumed.space)]
