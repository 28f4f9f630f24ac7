"""Means, ranks and comparisons, against values worked out by hand."""

import csv
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import bolt_report.published
from bolt_report import report
from bolt_report.statistics import estimate, ranks


def tables(records, name, **options):
    """Each table as {first text cell of a row: {heading: cell}}. The first of a heading counts."""
    made = []
    for table in report(records, tables=[name], **options).titled_tables():
        rows = [
            dict(reversed([*zip(table.header, map(str, row), strict=True)])) for row in table.rows
        ]
        key = "method" if "method" in table.header else table.header[0]
        made.append({row[key]: row for row in rows})
    return made


def test_intervals_and_ranks_agree_with_scipy():
    values = np.random.default_rng(0).integers(0, 4, size=(6, 9)).astype(float)
    assert np.array_equal(ranks(values), stats.rankdata(-values, axis=0))
    interval = stats.ttest_1samp(values[0], 0).confidence_interval()
    assert estimate(values[0]).margin == pytest.approx((interval.high - interval.low) / 2)


def test_a_leaderboard_has_means_intervals_and_ranks(record):
    scores = {"a": [[10, 20, 30], [30, 40, 50]], "b": [[21, 21, 21], [22, 22, 22]]}
    records = [
        record(method, float(score), lar=lar, fold=fold)
        for method, by_lar in scores.items()
        for lar, by_fold in zip((0.1, 1.0), by_lar, strict=True)
        for fold, score in enumerate(by_fold)
    ]
    (board,) = tables(records, "leaderboard")
    # Fold means 20, 30 and 40: t(2) = 4.303 times 10 / sqrt(3).
    assert [board["a"][key] for key in ("#", "f1", "mean rank")] == ["1", "30.0 ± 24.8", "1.5"]
    assert [board["b"][key] for key in ("#", "f1", "cells")] == ["2", "21.5 ± 0.0", "6/6"]
    (paired,) = tables(records, "paired")
    assert [paired["b"][key] for key in ("difference", "wins", "losses")] == [
        "+8.5 ± 24.8",
        "1",
        "1",
    ]


def test_seeds_are_averaged_within_a_fold(record):
    records = [record(score=10.0), record(score=30.0, seed=1), record(score=60.0, fold=1)]
    assert tables(records, "leaderboard")[0]["mine"]["f1"].startswith("40.0 ±")


def test_failed_and_missing_cells_are_shown_and_keep_a_method_unranked(record):
    records = [record("whole", 10.0, fold=fold) for fold in range(3)]
    records += [record("broken", 90.0), record("broken", fold=1, status="failed", error="Oh")]
    ranked, unranked = tables(records, "leaderboard")
    assert list(ranked) == ["whole"]
    assert (unranked["broken"]["f1"], unranked["broken"]["cells"]) == ("90.0†", "1/3")
    lacking, failures = tables(records, "gaps")
    assert [lacking["broken"][key] for key in ("done", "failed", "missing")] == ["1", "1", "1"]
    assert failures["broken"]["error"] == "Oh"
    row = next(row for row in report(records).rows() if row["method"] == "broken")
    assert (row["mean"], row["runs"], row["lacking"]) == (90, 1, 2)


def test_nothing_but_failures_still_makes_a_report(record):
    failed = record(status="failed", error="Oh", dataset="banking")
    del failed["metrics"], failed["seconds"]
    made = report([failed])
    assert all("mine" in made.render(format) for format in ("markdown", "csv", "html"))


def test_a_later_success_replaces_a_failure_in_either_order(record):
    pair = [record(status="failed", error="Oh"), record()]
    assert tables(pair, "gaps") == tables(pair[::-1], "gaps") == []


def test_unlike_runs_are_never_averaged(record):
    records = [
        record(score=1.0, changed={}),
        record(score=2.0, changed={}, access=["unknown-dev"]),
        record(score=3.0, changed={}, encoder="mpnet"),
        record(score=4.0, changed={"k": 3}),
        record("plain", 5.0, settings={"k": 1, "same": 0}),
        record("plain", 6.0, settings={"k": 2, "same": 0}),
        record(score=7.0, changed={}, split="dev"),
    ]
    test, dev = report(records).boards
    assert [entry.label for entry in test.ranked] == [
        "plain k=2",
        "plain k=1",
        "mine k=3",
        "mine [mpnet]",
        "mine [minilm +unknown-dev]",
        "mine [minilm]",
    ]
    assert dev.title == "OSTC (dev, fold5)"


def test_the_default_encoders_are_one_entry(record):
    records = [record(), record(dataset="chinese", encoder="multilingual")]
    assert tables(records, "leaderboard")[0]["mine"]["encoder"] == "minilm, multilingual"


def test_lower_is_better_for_false_positives(record):
    records = [record(name, metrics={"fpr95": value}) for name, value in (("a", 9), ("b", 1))]
    assert list(tables(records, "leaderboard", metrics=["fpr95"])[0]) == ["b", "a"]


@pytest.mark.parametrize(("task", "agreeing"), [("ostc", 8 * 24), ("gcd", 7 * 24)])
def test_means_of_the_published_cells_give_the_papers_main_tables(task, agreeing, record):
    with Path(bolt_report.published.__file__).with_name("bolt.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if (row["task"], row["kcr"]) == (task, "mean")]
    names = {row["dataset"]: row["dataset"].replace("20ng", "20ng-paper") for row in rows}
    grid = product(names.values(), (0.25, 0.5, 0.75), (0.1, 0.5, 1.0))
    (board,) = report([record(task=task, dataset=d, kcr=k, lar=r) for d, k, r in grid]).boards
    entries = {entry.method: entry for entry in board.published}
    rows = [row for row in rows if row["method"] not in ("knncon", "dyen")]
    for row in rows:
        where = board.datasets[names[row["dataset"]]]
        mean = board.estimate(entries[row["method"]], row["metric"], where).mean
        assert mean == pytest.approx(float(row["value"]), abs=0.011)
    assert len(rows) == agreeing


@pytest.mark.parametrize(
    "unlike", [{"split": "dev"}, {"sampling": "fold10"}, {"dataset": "20ng"}, {"kcr": 0.3}]
)
def test_no_published_figure_stands_beside_another_protocol(unlike, record):
    assert report([record(dataset="20ng-paper")]).boards[0].published
    assert not report([record(**{"dataset": "20ng-paper", **unlike})]).boards[0].published


def test_the_paper_is_ranked_only_beside_five_folds_and_without_its_faulty_cells(record):
    records = [record("ab", 60.0, dataset="banking", fold=fold) for fold in range(5)]
    (board,) = tables(records, "leaderboard")
    assert board["ab (BOLT paper)"]["f1"] == "58.6"
    assert board["ab (BOLT paper)"]["seconds"] == "310"
    assert "knncon (BOLT paper)" not in board
    assert list(tables(records[:4], "leaderboard")[0]) == ["ab"]
    assert tables(records[:4], "best-published") == []
    same = tables(records[:1], "same-method")[0]["ab"]
    assert [same[key] for key in ("runs", "f1", "paper")] == ["1", "60.0", "58.6"]
    assert [same[key] for key in ("paper's encoder", "difference")] == [
        "stsb-roberta-base",
        "too few folds",
    ]


@pytest.mark.parametrize(("step", "shown"), [(0.5, "+1.4 ± 1.0*"), (1.0, "+1.4 ± 2.0")])
def test_a_difference_from_the_paper_has_an_interval_over_our_folds(step, shown, record):
    # t(4) = 2.776 times step * sqrt(2.5 / 5), and the paper has 58.6.
    records = [record("ab", 60 + step * (f - 2), dataset="banking", fold=f) for f in range(5)]
    paired = tables(records, "paired")[0]["ab (BOLT paper)"]
    assert (paired["difference"], paired["95% interval over"]) == (shown, "folds")
    assert tables(records, "same-method")[0]["ab"]["difference"] == shown
    assert (
        tables(records, "best-published")[0]["banking"]["difference"].split()[2][:3] == shown[7:10]
    )


def test_a_difference_with_no_interval_says_why(record):
    (paired,) = tables([record("a", 2.0), record("b", 1.0)], "paired")
    assert paired["b"]["95% interval over"] == "none: a single run or mean"


def test_cached_and_uncached_times_never_share_a_column(record):
    marks = [{"cached": []}, {"cached": ["embeddings"]}, {"cached": ["classifiers"]}, {}]
    records = [record(fold=fold, seconds=fold + 1.0, **mark) for fold, mark in enumerate(marks)]
    row = tables(records, "leaderboard")[0]["mine"]
    times = [row[name] for name in ("seconds", "seconds-cached", "seconds-unmarked")]
    assert times == ["1.00†", "2.50†", "4.00†"]
    assert tables(records, "gaps") == []


def test_our_access_stands_beside_the_paper_s(record):
    same = tables([record("adb", dataset="banking")], "same-method")[0]["adb"]
    assert [same[key] for key in ("access", "paper's access")] == ["", "full-dev"]


def test_figures_that_print_alike_share_a_rank(record):
    records = [record(name, score) for name, score in [("a", 50.04), ("b", 49.96), ("c", 49.9)]]
    assert [row["#"] for row in tables(records, "leaderboard")[0].values()] == ["1", "1", "3"]
    assert report(records, tables=["leaderboard"]).render("markdown").count("**50.0**") == 6


def test_the_default_baseline_is_our_best_on_shared_cells(record):
    def baseline(records):
        return next(report(records, tables=["paired"]).titled_tables()).title.split()[1]

    easy = [record("lucky", 80.0, dataset="easy"), record("best", 90.0, dataset="easy")]
    assert baseline([*easy, record("best", 10.0), record("other", 5.0, dataset="third")]) == "best"
    assert baseline([record("adb", 90.0, dataset="mcid"), record(dataset="mcid")]) == "mine"


def test_estimated_class_counts_stand_above_the_true_one(record):
    records = [
        record(task="gcd", fold=fold, class_count=12, details={"estimated-classes": count})
        for fold, count in enumerate([10, 13])
    ]
    (counts,) = tables(records, "classes")
    assert [row["own"] for row in counts.values()] == ["11.5", "12.0"]
    assert tables([record(task="gcd")], "classes") == []


def test_beds_figures_match_by_encoder_and_variant(record):
    def paper(dataset="clinc150", method="bed-doc", **fields):
        run = record(method, dataset=dataset, kcr=1.0, lar=1.0, **{"encoder": "bert", **fields})
        found = tables([run], "same-method", metrics=["n-f1"])
        return found[0][method]["paper"] if found else None

    assert paper() == "60.4"
    assert paper(method="bed-adb") == "73.2"
    assert paper(encoder="minilm") is None
    variants = [paper(access=["unknown-train"]), paper(settings={"best-checkpoint": True})]
    assert len({None, "60.4", *variants}) == 4
    assert paper("rostd", access=["unknown-train"]) is None


@pytest.mark.parametrize("written", [".1", "0.10", 0.1])
def test_a_ratio_is_matched_by_its_value(written, record):
    runs = [record(lar=0.1), record(lar=0.5)]
    assert report(runs, lar=written).records == runs[:1]


@pytest.mark.parametrize(
    ("table", "columns", "openings"),
    [
        ("leaderboard", [], ["These", "±", "Seconds", "seconds-cached", "†"]),
        ("leaderboard", ["f1"], ["These", "±"]),
        ("leaderboard", ["seconds"], ["These", "Seconds", "†"]),
        ("leaderboard", ["seconds-cached"], ["These", "Seconds", "seconds-cached", "†"]),
        ("leaderboard", ["access"], ["These"]),
        ("paired", ["difference"], ["Each", "*"]),
        ("paired", ["wins"], ["Each", "Wins,"]),
    ],
)
def test_a_footnote_is_hidden_with_its_columns(record, table, columns, openings):
    records = [
        record(method, score + fold, fold=fold, cached=["embeddings"] * fold, hardware="a CPU")
        for (method, score), fold in product({"a": 60.0, "b": 40.0}.items(), range(2))
    ]
    (made,) = report(records, tables=[table], columns=columns).titled_tables()
    assert [note.split()[0] for note in made.notes] == openings
