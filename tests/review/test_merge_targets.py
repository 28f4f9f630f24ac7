"""A merge into a number, where classes are numbers too."""

import json

import pytest
from playwright.sync_api import expect

from bolt_core import BoltError
from bolt_workflow.discovery.decisions import Decisions
from bolt_workflow.discovery.stored import StoredDiscovery

# With the labels 1 and 2, the first new cluster's id is 2.
GROUPS = (["one"], ["two"], ["gift card"], ["voucher"], ["fee"])


def merged(folder, sheet, into):
    rows = [(2, "accept", "gifts", "", "x"), (3, "accept", "tokens", "", "x")]
    sheet.decide(folder, *rows, (4, "merge", "", into, "x"))
    return Decisions(StoredDiscovery.open(folder))


@pytest.mark.parametrize(
    ("classes", "into", "label"),
    [
        (["1", "2"], "#2", "gifts"),
        (["1", "2"], "class: 2", "2"),
        (["1", "2"], "1.0", "1"),
        (["1", "2"], "3.0", "tokens"),
        (["007", "1.0"], "7", "007"),
        (["007", "1.0"], "1", "1.0"),
        (["#2", "b"], "Cluster:2", "gifts"),
        (["#2", "b"], "class: #2", "#2"),
        (["2", "class: 2"], "class: class: 2", "class: 2"),
    ],
)
def test_a_target_means_one_thing_before_and_after_saving(
    make_discovery, sheet, classes, into, label
):
    folder = make_discovery(*GROUPS, classes=classes)
    decisions = merged(folder, sheet, into)
    decisions.save()
    assert decisions.label(4) == Decisions(StoredDiscovery.open(folder)).label(4) == label


@pytest.mark.parametrize(
    ("classes", "into", "choices"),
    [
        (["1", "2"], "2", "'class: 2' or '#2'"),
        (["1", "2"], "2.0", "'class: 2' or '#2'"),
        (["#2", "b"], "#2", "'class: #2' or 'cluster: 2'"),
        (["07", "007"], "7", "'07' or '007'"),
    ],
)
def test_an_ambiguous_target_is_refused(make_discovery, sheet, classes, into, choices):
    with pytest.raises(BoltError, match=f"Row 4 .* Write {choices}"):
        merged(make_discovery(*GROUPS, classes=classes), sheet, into)


def test_decisions_of_format_1_keep_their_meaning(make_discovery, sheet, caplog):
    folder = make_discovery(*GROUPS, classes=["1", "2"])
    summary = json.loads((folder / "discovery.json").read_bytes())
    del summary["decisions_format"]
    (folder / "discovery.json").write_text(json.dumps(summary))
    merged(folder, sheet, "2").save()
    assert "If you meant '#2'" in caplog.text
    row = sheet.read(folder / "decisions.csv")[2]
    assert (row["into"], row["format"]) == ("class: 2", "3")
    assert Decisions(StoredDiscovery.open(folder)).label(4) == "2"


def test_the_page_asks_which_target_is_meant(make_discovery, bolt_server, page, settled, sheet):
    folder = make_discovery(*GROUPS, classes=["2", "1"])
    sheet.decide(folder, (3, "", "twin", "", "x"), (4, "", "twin", "", "x"))
    with bolt_server("review", folder) as server:
        page.goto(server.url)
        expect(page.locator("li .text")).to_have_text(["gift card"])
        for typed, advice in (("twin", "#3 or #4"), ("2", "'class: 2' or '#2'")):
            page.fill("#into", typed)
            page.click("#merge")
            expect(page.locator("#problem")).to_contain_text(advice)
            settled(page)
        page.fill("#into", page.locator("#targets option").first.get_attribute("value"))
        page.click("#merge")
        expect(page.locator("#status")).to_have_text("Saved")
    assert [row["into"] for row in sheet.read(folder / "decisions.csv")] == ["class: 2", "", ""]
