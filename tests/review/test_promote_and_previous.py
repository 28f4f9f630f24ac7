import random
from collections import Counter
from statistics import mode

import numpy as np
import pytest

from bolt_core import BoltError, load_dataset
from bolt_workflow import Classifier, discover, fit, promote
from bolt_workflow.discovery.decisions import Decisions
from bolt_workflow.discovery.stored import StoredDiscovery
from bolt_workflow.promotion.comparing import Change, changes

THINGS = ("today", "please", "again", "now", "this week", "quickly")
LABELLED = [
    (f"{a} {b}", c)
    for a, c in (("pay bill", "billing"), ("track parcel", "delivery"))
    for b in THINGS
]
GROUPS = (
    ["my bill"],
    ["my parcel"],
    ["gift card", "gift card", "=gift card sum", "stray", "pay bill now"],
    ["gift voucher"],
    ["extra fee"],
    ["spam"],
    ["undecided"],
)


@pytest.fixture
def inputs(tmp_path, sheet):
    rows = [(*row, "kept") for row in LABELLED]
    labelled = sheet.write(tmp_path / "labelled.csv", rows, ("message", "intent", "note"))
    fit(labelled, out=tmp_path / "old", encoder="tfidf", false_reject=0.2, turns=0)
    return {"model": tmp_path / "old", "labeled": labelled, "out": tmp_path / "new"}


def test_promotion_applies_each_kind_of_decision(make_discovery, inputs, sheet, tmp_path, bolt):
    folder = make_discovery(*GROUPS)
    sheet.decide(
        folder,
        (2, "accept", "gifts", "", ""),
        (3, "merge", "", 2, ""),
        (4, "merge", "", "billing", ""),
        (5, "ignore", "", "", ""),
        (2, "remove", "", "", "stray"),
    )
    before = {file: file.read_bytes() for file in inputs["model"].rglob("*") if file.is_file()}
    done = promote(folder, **inputs)
    assert [tuple(row.values()) for row in sheet.read(done.training_file)] == [
        *((*row, "kept", "given") for row in LABELLED),
        ("gift card", "gifts", "", "clustering"),
        ("'=gift card sum", "gifts", "", "clustering"),
        ("gift voucher", "gifts", "", "clustering"),
        ("extra fee", "billing", "", "clustering"),
    ]
    assert before == {file: file.read_bytes() for file in before}
    new = Classifier.load(inputs["out"])
    assert new.columns(["gift card"])["prediction"] == ["gifts"]
    assert new.model.method.settings.false_reject == 0.2
    assert {(c.label, c.rows) for c in done.old_classes} == {("billing", 6), ("delivery", 6)}

    sheet.decide(folder, (5, "accept", "spam", "", ""))
    test = sheet.write(tmp_path / "test.csv", [("spam", "spam"), LABELLED[0]])
    again = ("--model", inputs["out"], "--labeled", done.training_file, "--test", test)
    printed = bolt("promote", folder, *again, "-o", tmp_path / "third").stdout
    assert "F1 of the new classes, on the test file" in printed
    sources = Counter(row["label_source"] for row in sheet.read(tmp_path / "third-training.csv"))
    assert sources == {"given": 12, "clustering": 5}


@pytest.mark.parametrize(
    ("chosen", "method", "unlabelled"),
    [({}, "ostc-semi", 6), ({"method": "ostc-fast"}, "ostc-fast", 0)],
)
def test_promotion_keeps_what_the_user_chose(
    make_discovery, inputs, sheet, chosen, method, unlabelled
):
    old = fit(inputs["labeled"], encoder="tfidf", settings={"landmarks": 99}, turns=0, **chosen)
    old.at(false_reject=0.3).save(inputs["model"])
    folder = make_discovery(*GROUPS)
    sheet.decide(folder, (2, "accept", "gifts", "", ""))
    new = promote(folder, **inputs).classifier.model
    assert (new.spec.name, new.notes["unlabelled_learned"]) == (method, unlabelled)
    assert (new.method.settings.landmarks, new.method.settings.false_reject) == (99, 0.3)


def test_new_classes_are_scored_without_a_test_file(make_discovery, inputs, sheet, bolt):
    gifts = [f"gift card {thing}" for thing in THINGS]
    # Billing texts, split at random between two new classes.
    bills = [f"pay bill {thing} {word}" for thing in THINGS for word in ("ok", "sir")]
    folder = make_discovery(*GROUPS[:2], gifts, bills[:3] + bills[9:], bills[3:9], ["lone text"])
    names = ("gifts", "bills", "fees", "lone")
    sheet.decide(folder, *((id_, "accept", name, "", "") for id_, name in enumerate(names, 2)))
    done = promote(folder, **inputs)
    scores = {c.label: (c.rows, c.before, c.after) for c in done.new_classes}
    assert scores.keys() == {"gifts", "bills", "fees"}
    assert scores["gifts"][:2] == (6, 0) and scores["gifts"][2] >= 80
    assert {c.rows for c in done.old_classes} == {6}

    ran = bolt("promote", folder, *(f"--{key}={value}" for key, value in inputs.items()))
    assert "labelled by clustering. A low F1" in ran.stdout
    assert "'bills' is weak" in ran.stderr and "'lone' has too few rows" in ran.stderr
    assert "gifts" not in ran.stderr


def test_promotion_never_replaces_an_input(make_discovery, inputs, sheet):
    folder = make_discovery(*GROUPS)
    with pytest.raises(BoltError, match="No cluster is accepted"):
        promote(folder, **inputs)
    sheet.decide(folder, (2, "accept", "", "", ""))
    for changed, message in (
        ({"out": inputs["model"]}, "also the input"),
        ({"training_out": folder / "decisions.csv"}, "would change"),
        ({"training_out": inputs["labeled"]}, "also the input"),
        ({"labeled": {"text": ["a", "b"], "label": ["billing", "x"]}}, "no rows of 'delivery'"),
    ):
        with pytest.raises(BoltError, match=message):
            promote(folder, **{**inputs, **changed})
    assert not inputs["out"].exists()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(2, "acept", "", "")], "Row 2 .* Did you mean 'accept'"),
        ([(2, "merge", "", "biling")], "Did you mean 'billing'"),
        ([(2, "merge", "", 3), (3, "merge", "", "#2")], "Row 3 .* into itself"),
        ([(2, "accept", "", ""), (2, "ignore", "", "")], "has a row already"),
        ([(0, "accept", "", "")], "not one of"),
        ([("two", "accept", "", "")], "whole number"),
    ],
)
def test_a_slip_in_the_spreadsheet_is_named(make_discovery, sheet, rows, message):
    folder = make_discovery(*GROUPS)
    sheet.decide(folder, *((*row, "") for row in rows))
    with pytest.raises(BoltError, match=message):
        Decisions(StoredDiscovery.open(folder))


def test_f1_by_hand():
    found = changes("abc", [*"aabb"], [*"aab", None], [*"abbb"])
    assert found == [Change("a", 2, 100, 66.7), Change("b", 2, 66.7, 80)]


def test_a_rerun_never_loses_a_decision(make_discovery, sheet):
    make_discovery(*GROUPS)
    folder = make_discovery(*GROUPS)
    sheet.decide(folder, (2, "", "renamed", "", ""))
    with pytest.raises(BoltError, match="holds review decisions"):
        discover(["pay bill", "track parcel"], out=folder)
    assert sheet.read(folder / "decisions.csv")[0]["name"] == "renamed"


def test_ids_names_and_ignores_last_across_batches(mirror, tmp_path, sheet):
    data = load_dataset("banking").test
    rows = list(zip(data.texts, data.labels, strict=True))
    random.Random(0).shuffle(rows)
    hidden = ("age_limit", "terminate_account", "apple_pay_or_google_pay")
    ages, closings, wallets = ([text for text, label in rows if label == name] for name in hidden)
    known = [row for row in rows if row[1].startswith(("card", "exchange", "transfer"))]
    labelled, usual = known[160:], [text for text, _ in known[:160]]

    def batch(name, first, second, previous=None):
        """The clusters that most of `first` and of `second` went to."""
        table = sheet.write(tmp_path / "labelled.csv", labelled)
        previous = previous and tmp_path / previous
        found = discover(
            first + second + usual,
            labeled=table,
            out=tmp_path / name,
            previous=previous,
        )
        by_id = {cluster.cluster: cluster for cluster in found.clusters}
        assert all(0 <= x <= 1 and 0 <= y <= 1 for x, y, *_ in found.points)
        return [by_id[mode(ids)] for ids in np.split(found.cluster[: -len(usual)], [len(first)])]

    age, closing = batch("1", ages[:15], closings[:20])
    sheet.decide(
        tmp_path / "1",
        (age.cluster, "accept", "age", "", ""),
        (closing.cluster, "ignore", "", "", ""),
    )
    more, wallet = batch("2", ages[15:], wallets[:20], "1")
    assert (more.cluster, more.name, more.previous_size) == (
        age.cluster,
        "age",
        age.size,
    )
    assert more.growth == round((more.size / 205) / (age.size / 195), 2)
    assert wallet.cluster > max(age.cluster, closing.cluster)
    assert wallet.growth is None

    labelled += [(text, "age") for text in ages[10:]]
    promoted, back = batch("3", ages[:10], closings[20:], "2")
    assert (promoted.cluster, promoted.is_new) == (age.cluster, False)
    assert (back.cluster, back.is_ignored) == (closing.cluster, True)
    is_new = {r["cluster"]: r["is_new"] for r in sheet.read(tmp_path / "3" / "assignments.csv")}
    assert (is_new[str(promoted.cluster)], is_new[str(back.cluster)]) == ("False", "True")
    assert sheet.read(tmp_path / "3" / "decisions.csv")[0]["decision"] == "ignore"
    with pytest.raises(BoltError, match="holds review decisions"):
        batch("3", ages, closings)
