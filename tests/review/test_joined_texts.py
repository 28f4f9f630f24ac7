"""Texts made of several columns stay the same through a discovery and a promotion."""

import numpy as np
import pytest

from bolt_datasets import open_table
from bolt_workflow import Cluster, Discovery, fit, promote
from bolt_workflow.discovery.stored import StoredDiscovery, Topic

CLASSES = ["billing", "delivery"]
WHEN = ("today", "please", "again", "now", "this week", "quickly")
GIFTS = ["Gift card\n=is it valid", "Voucher", "spend my gift card"]


@pytest.fixture
def labelled(tmp_path, sheet):
    kinds = (("Bill", "pay", "billing"), ("Parcel", "track", "delivery"))
    rows = [(f"{verb} {when}", title, label) for title, verb, label in kinds for when in WHEN]
    return sheet.write(tmp_path / "labelled.csv", rows, ("body", "subject", "label"))


def test_the_joined_text_is_stored_and_promoted(tmp_path, sheet, labelled):
    # An input column called `cluster` is stored under another name.
    inbox = {
        "words": ["=is it valid", "", "spend my gift card"],
        "cluster": ["Gift card", "Voucher", None],
    }
    table = open_table(inbox, text_column=["cluster", "words"])
    gifts = Cluster(2, True, 3, "gifts", [], "", "billing", 3, GIFTS[:1], [])
    topics = [Topic(2, "gifts", True, False, 3, 1.0, [])]
    found = Discovery([gifts], np.full(3, 2), CLASSES, {"previous": None}, topics, [], table)
    found.save(tmp_path / "found")
    placed = StoredDiscovery.open(tmp_path / "found").placed()
    assert [each[:2] for each in placed] == [(2, text) for text in GIFTS]

    sheet.decide(tmp_path / "found", (2, "accept", "gifts", "", ""))
    fit(labelled, out=tmp_path / "old", encoder="tfidf", false_reject=0.2, turns=0)
    done = promote(
        tmp_path / "found", model=tmp_path / "old", labeled=labelled, out=tmp_path / "new"
    )
    assert open_table(done.training_file).read().texts == open_table(labelled).read().texts + GIFTS


def test_the_option_can_be_repeated(tmp_path, sheet, labelled, bolt):
    fit(labelled, out=tmp_path / "model", encoder="tfidf", false_reject=0.2, turns=0)
    rows = [("Bill", "now"), ("Parcel", "now")]
    inbox = sheet.write(tmp_path / "inbox.csv", rows, ("first", "second"))
    columns = ("--text-column", "first", "--text-column", "second")
    bolt("predict", tmp_path / "model", inbox, *columns, "-o", tmp_path / "out.csv")
    assert [row["nearest"] for row in sheet.read(tmp_path / "out.csv")] == CLASSES
