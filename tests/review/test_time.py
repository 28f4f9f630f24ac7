"""Dates, counts over time, and growth from batch to batch."""

from dataclasses import replace
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from bolt_core import BoltError
from bolt_datasets import open_table
from bolt_workflow import discover
from bolt_workflow.cli.discover import _print_summary
from bolt_workflow.discovery.dates import read_days
from bolt_workflow.discovery.stored import StoredDiscovery, Topic
from bolt_workflow.discovery.timeline import Timeline
from bolt_workflow.discovery.tracking import History

DAY = date(2026, 3, 4)


def days(*cells, column=None, order=None, name="Created_At"):
    return read_days(open_table({"text": ["a"] * len(cells), name: list(cells)}), column, order)


@pytest.mark.parametrize(
    "cell",
    [
        *(DAY, datetime(2026, 3, 4, 23), pd.Timestamp("2026-03-04 01:00+09:00"), 20260304),
        *("2026-03-04", "2026-03-04T23:30:00.123456Z", "2026-03-04 23:30:00-05:00", "2026/3/4"),
        *("2026-03-04 10:00:00 UTC", "2026年3月4日 10:00", "20260304T101500Z", "04-Mar-26"),
        *("March 4th, 2026 9:05 PM", "Wed, 04 Mar 2026 10:00:00 +0000", "4/Mar/26 9:05 AM"),
        *("Wed Mar 04 11:35:52 +0000 2026", "Wed Mar  4 11:35:52 2026", 1772625600, 1772625600000),
    ],
)
def test_dates_as_programs_write_them(cell):
    assert days(cell) == [DAY]


def test_the_order_comes_from_the_column_or_the_user():
    assert days("04.03.2026", "13.03.2026")[0] == days("3/4/26 9:05", "3/13/26 9:05")[0] == DAY
    assert days("04/03/2026", order="dmy") == days("03/04/2026", order="mdy") == [DAY]
    assert days("2026-03-04", name="when", column="when") == [DAY]
    assert days("2026-03-04", name="when") is None


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["04/03/2026", "05/03/2026"], "which number is the day. Give --date-order dmy or mdy."),
        (["13/03/26"], "dmy or ymd"),
        (["13/03/2026", "03/13/2026"], "mixes orders"),
        (["soon", "12"], "does not hold dates"),
    ],
)
def test_unclear_dates_are_never_guessed(cells, message, caplog):
    with pytest.raises(BoltError, match=message):
        days(*cells, column="Created_At")
    assert days(*cells) is None
    assert message in caplog.text


def test_a_wrong_option_is_named():
    with pytest.raises(BoltError, match="not in the order mdy"):
        days("13/03/2026", order="mdy")
    with pytest.raises(BoltError, match="Did you mean 'Created_At'"):
        days(DAY, column="Created_A")


def test_rows_without_a_date_are_counted_aloud(caplog):
    assert days(DAY, None, pd.NaT, "n/a", "9999-12-31", "2026-02-30") == [DAY] + [None] * 5
    assert "no date in 5 of 6 rows" in caplog.text


def test_counts_by_hand():
    dated = [DAY, date(2026, 3, 8), date(2026, 3, 9), None, date(2026, 6, 1)]
    timeline = Timeline.of(dated, np.array([0, 0, 1, 2, -1]))
    assert (timeline.unit, timeline.periods[:2]) == ("week", ["2026-03-02", "2026-03-09"])
    assert timeline.counts == {-1: [0] * 13 + [1], 0: [2] + [0] * 13, 1: [0, 1] + [0] * 12}
    assert timeline.first_seen == {0: "2026-03-04", 1: "2026-03-09", -1: "2026-06-01"}


def test_the_files_and_the_terminal(bolt, sheet, tmp_path):
    rows = [(f"Where is my order {n}?", f"0{4 + n % 2}/03/2026") for n in range(100, 130)]
    rows += [(f"Code {n} is refused", "05/03/2026") for n in range(100, 130)]
    inbox, out = sheet.write(tmp_path / "in.csv", rows, ("text", "date")), tmp_path / "found"
    options = ("-o", out, "-e", "tfidf", "--classes", 2)
    printed = bolt("discover", inbox, *options, "--date-order", "dmy").stdout
    assert "first seen" in printed and "Not listed" not in printed
    first = {row["first_seen"]: row["cluster"] for row in sheet.read(out / "clusters.csv")}
    counts = [
        (r["cluster"], r["period"], r["rows"], r["share"]) for r in sheet.read(out / "timeline.csv")
    ]
    assert set(counts) == {
        (first["2026-03-04"], "2026-03-04", "15", "1.0"),
        (first["2026-03-04"], "2026-03-05", "15", "0.3333"),
        (first["2026-03-05"], "2026-03-04", "0", "0.0"),
        (first["2026-03-05"], "2026-03-05", "30", "0.6667"),
    }
    again = discover(inbox, out=out, encoder="tfidf", date_order="mdy")
    assert StoredDiscovery.open(out).timeline == again.timeline
    (out / "timeline.csv").write_text("my notes")
    with pytest.raises(BoltError, match="has edits"):
        discover(inbox, out=out, encoder="tfidf")


def test_the_terminal_counts_the_clusters_that_it_leaves_out(capsys):
    found = discover(["pay bill", "track parcel"], encoder="tfidf", classes=1, min_size=1)
    _print_summary(replace(found, clusters=found.clusters * 18), "found")
    assert "Not listed: 3 more, with 6 rows." in capsys.readouterr().out


def test_the_page_draws_the_counts(make_discovery, page):
    dated = [date(2026, 3, day) for day in (1, 2, 2, 3, 3)]
    folder = make_discovery(["my bill"], ["my parcel"], ["gift", "gifts", "card"], days=dated)
    page.goto((folder / "discovery.html").as_uri())
    expect(page.locator("#facts")).to_contain_text("first seen 2026-03-02")
    expect(page.locator("#axis")).to_contain_text("Rows per day, at most 2")
    assert page.locator("#bars div").evaluate_all(
        "bars => bars.map(bar => [bar.title, bar.style.backgroundSize])"
    ) == [
        ["2026-03-01: 0 of 1 rows", "100% 0%"],
        ["2026-03-02: 1 of 2 rows", "100% 50%"],
        ["2026-03-03: 2 of 2 rows", "100% 100%"],
    ]


def follow(history, template, *now):
    """The next batch's clusters and topics, from (name, is_new, share). A text is its own axis."""
    topics = [
        Topic(i, name, new, False, 1, share, [name]) for i, (name, new, share) in enumerate(now)
    ]
    clusters = [replace(template, cluster=t.cluster, name=t.name, is_new=t.is_new) for t in topics]
    return history.continued(clusters, topics, lambda texts: np.eye(9)[[int(t[-1]) for t in texts]])


@pytest.fixture
def reviewed(make_discovery, sheet):
    """The history of two classes and clusters 2 to 5, each of one row and a share of 0.1."""

    def review(*decisions):
        folder = make_discovery(*([f"text {id_}"] for id_ in range(6)))
        sheet.decide(folder, *((*row, "") for row in decisions))
        history = History.open(folder)
        topics = [replace(topic, texts=[f"text {topic.cluster}"]) for topic in history.topics]
        return replace(history, topics=topics), StoredDiscovery.open(folder).clusters[2]

    return review


def test_growth_follows_merges(reviewed):
    history, template = reviewed(
        (2, "accept", "gifts", ""),
        (3, "merge", "", 2),
        (4, "merge", "", 3),
        (5, "merge", "", "billing"),
    )

    def growth(*now):
        return [(c.cluster, c.previous_size, c.growth) for c in follow(history, template, *now)[0]]

    assert growth(("gifts", False, 0.3), ("billing", False, 0.4)) == [(2, 3, 1), (0, 2, 2)]
    assert growth(("text 2", True, 0.2), ("text 4", True, 0.4)) == [(2, 3, 2), (4, 3, 2)]


def test_an_ignored_cluster_returns_once_it_has_tripled(reviewed, caplog):
    history, template = reviewed((2, "ignore", "", ""))
    (doubled,), topics = follow(history, template, ("text 2", True, 0.2))
    assert (doubled.growth, doubled.is_ignored, caplog.text) == (2, True, "")
    (again,), _ = follow(replace(history, topics=topics), template, ("text 2", True, 0.4))
    assert (again.growth, again.is_ignored) == (4, False)
    assert "Cluster 2 was ignored, and is shown again" in caplog.text
