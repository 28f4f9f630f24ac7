import csv
import os
from functools import partial

import pandas as pd
import pytest

from bolt_core import BoltError, load_dataset
from bolt_datasets import open_table, table_writer
from bolt_workflow import auditing
from bolt_workflow.auditing import wrong_labels

audit = partial(auditing.audit, encoder="tfidf")

SUBJECTS = {
    "cards": "my credit card",
    "weather": "the rain forecast",
    "music": "that jazz playlist",
}
FRAMES = [
    "Tell me about {}.",
    "I have a question on {}.",
    "Is anything new with {}?",
    "Where can I find {}?",
    "Please bring up {} now.",
    "Somebody changed {} yesterday.",
    "Why is {} missing?",
    "Could you explain {} again?",
]


@pytest.fixture
def rows():
    """Twenty-four sound rows, to which a test adds its fault as row 25."""
    return [(frame.format(words), label) for label, words in SUBJECTS.items() for frame in FRAMES]


def table(rows):
    return {"text": [text for text, _ in rows], "label": [label for _, label in rows]}


def save(path, rows):
    with table_writer(path) as writer:
        writer.write(table(rows))
    return path


def found(report):
    return {each.check: [case.row for case in each.cases] for each in report.findings}


def test_sound_data_gets_no_finding(rows):
    report = audit(pd.DataFrame(table(rows)))
    assert (report.rows, report.classes, report.findings) == ({"all": 24}, 3, [])


@pytest.mark.parametrize(
    ("added", "expected"),
    [
        (("tell me about  MY credit card", "cards"), {"duplicate": [25]}),
        (("Somebody changed my credit cards yesterday.", "cards"), {"near-duplicate": [25]}),
        (
            ("Tell me about my credit card.", "music"),
            {"conflicting-labels": [1, 25], "duplicate": [25]},
        ),
        (("Lost my credit card", "Cards"), {"look-alike-labels": [25]}),
        (("Lost my credit card", "cards "), {"look-alike-labels": [25]}),
        (("Lost my credit card", "music"), {"wrong-label": [25]}),
        (("Lost my credit card", None), {"unlabelled": [25]}),
        (("Lost my credit card and [truncated]", "cards"), {"truncated": [25]}),
        ((" ", "cards"), {"empty-text": [25]}),
        (("Book a taxi", "travel"), {"tiny-class": [None]}),
    ],
)
def test_each_fault_is_found_and_nothing_else(rows, added, expected):
    assert found(audit(table([*rows, added]))) == expected


def test_symbols_keep_texts_apart():
    assert "duplicate" not in found(audit(["C# generics", "C++ generics"]))


def test_rows_beyond_the_fitted_ones_are_judged_too(rows, monkeypatch):
    monkeypatch.setattr(wrong_labels, "_LEAST_FITTED_A_CLASS", 5)
    monkeypatch.setattr(wrong_labels, "_MOST_FITTED_ROWS", 15)
    # A model of fifteen rows gives every class some output.
    monkeypatch.setattr(wrong_labels, "_MOST_OWN_OUTPUT", 0.2)
    for verb in ("Lost", "Froze", "Bent", "Used", "Found", "Broke"):
        report = audit(table([*rows, (f"{verb} my credit card", "music")]))
        assert found(report) == {"wrong-label": [25]}


def test_none_of_these_is_not_a_class(rows):
    report = audit(table([*rows, ("Book a taxi", "other")]), unknown_label="other")
    assert (report.classes, report.findings) == (3, [])


def test_a_single_class(rows):
    assert found(audit(table(rows[:8]))) == {"single-class": [None]}


@pytest.mark.parametrize("frame", ["[{1}] {0}", "{0} Category: {1}", "{1} {0}", "{0} #{1}"])
def test_a_label_in_a_fixed_frame_is_a_leak(rows, frame):
    report = audit(table([(frame.format(*row), row[1]) for row in rows]))
    assert (report.findings[0].check, report.findings[0].severity) == ("label-in-text", "problem")
    assert len(report.cases("label-in-text")) == 24


def test_a_label_used_as_a_word_is_no_leak(rows):
    renamed = {"cards": "card", "weather": "rain", "music": "jazz"}
    (finding,) = audit(table([(text, renamed[label]) for text, label in rows])).findings
    assert (finding.check, finding.severity) == ("label-in-text", "note")


def test_texts_cut_at_one_length():
    texts = list(load_dataset("demo").train.texts)
    assert "truncated" not in found(audit(texts))
    cut = {case.row for case in audit([text[:70] for text in texts]).cases("truncated")}
    long = {row for row, text in enumerate(texts, 1) if len(text) > 70}
    assert len(long) > 20
    assert long <= cut
    assert all(len(texts[row - 1]) >= 69 for row in cut)


def test_a_template_of_one_length_is_not_a_cut():
    report = audit([f"please tell me the status of order {n}" for n in range(1000, 1030)])
    assert found(report) == {"near-duplicate": list(range(2, 31))}


def test_overlap_between_a_folders_files(rows, tmp_path):
    save(tmp_path / "train.csv", rows)
    save(tmp_path / "test.jsonl", [("Lost my credit card", "cards"), rows[2]])
    (case,) = audit(tmp_path).cases("overlap")
    assert (case.part, case.row, case.detail) == ("test", 2, "same as train row 4")
    with pytest.raises(BoltError, match="also the input"):
        audit(tmp_path, out=tmp_path / "train.csv")


def test_the_leak_and_twins_of_20ng(mirror, monkeypatch):
    monkeypatch.setattr(wrong_labels, "_MOST_CLASSES", 0)
    report = audit("20ng-paper")
    assert report.findings[0].summary.endswith("(100.0%): a leak.")
    twins = [case for case in report.cases("overlap") if case.part == "test"]
    assert sum("train" in case.detail for case in twins) == 388


def test_banking_raises_no_alarm(mirror):
    report = audit("banking")
    assert {finding.severity for finding in report.findings} == {"note"}
    assert not {"label-in-text", "truncated", "look-alike-labels"} & set(found(report))
    assert len(report.cases("wrong-label")) < 0.01 * 13_083


def test_the_command(bolt, rows, tmp_path):
    data = save(tmp_path / "tickets.csv", [*rows, ("=Lost my credit card", "Cards")])
    out = tmp_path / "findings.csv"
    overview, finding = bolt("audit", data, "-e", "tfidf", "--json", "-o", out).records
    assert (overview["rows"], overview["findings"]) == ({"all": 25}, 1)
    assert (finding["check"], finding["cases"][0]["row"]) == ("look-alike-labels", 26)
    (written,) = csv.DictReader(out.read_text().splitlines())
    assert (written["row"], written["text"]) == ("26", "'=Lost my credit card")
    assert open_table(out).read().texts == ["=Lost my credit card"]

    printed = bolt("audit", "-", "-e", "tfidf", input=data.read_text()).stdout
    assert "25 rows, 4 classes. 1 problem, 0 notes." in printed
    assert "'Cards' is usually 'cards'" in printed


def test_the_command_explains_bad_input(bolt, tmp_path):
    (tmp_path / "empty.csv").touch()
    assert "is empty" in bolt("audit", tmp_path / "empty.csv", status=2).stderr
    assert "Did you mean 'banking'" in bolt("audit", "bankng", status=2).stderr


def test_accents_print_under_an_ascii_locale(bolt_process):
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = bolt_process(
        "audit", "-", input="café bill\ncafé bill\n", encoding="utf-8", env=environment
    )
    assert r"caf\xe9 bill" in done.stdout
