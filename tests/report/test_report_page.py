"""The HTML report, in a browser."""

import re
from itertools import product
from pathlib import Path

import pytest
from playwright.sync_api import expect

from bolt_report import report

RESULTS = Path(__file__).parents[2] / "results"


@pytest.fixture
def show(page, tmp_path):
    def open_report(*sources, **options):
        report(*sources, **options).save(tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        return page.locator("figure")

    return open_report


@pytest.fixture
def grid(record):
    """Two methods at three KCRs and two folds. `holed` lacks one cell at KCR 0.5."""
    return [
        record(name, metrics={"f1": base + kcr, "k-f1": 1.0, "n-f1": 9.0}, kcr=kcr, fold=fold)
        for (name, base), kcr, fold in product(
            [("whole", 50), ("holed", 60)], (0.25, 0.5, 0.75), (0, 1)
        )
        if (name, kcr, fold) != ("holed", 0.5, 1)
    ]


def drawn(figure):
    return figure.locator(".plot").evaluate(
        "p => Object.fromEntries(p.data.map(t => [t.name, t.y]))"
    )


def test_the_page_sorts_and_draws_offline_and_runs_no_name(bolt, page, results_file, tmp_path):
    file, requests, dialogs = tmp_path / "report.html", [], []
    bolt("report", results_file, "-o", file)
    page.context.set_offline(True)
    page.on("request", lambda request: requests.append(request.url))
    page.on("dialog", lambda dialog: (dialogs.append(dialog), dialog.dismiss()))
    page.goto(file.as_uri())

    board = page.locator("table").first

    def column(heading):
        index = board.locator("th").all_inner_texts().index(heading)
        return board.locator(f"td:nth-child({index + 1})").all_inner_texts()

    assert column("method")[0] == "steady"
    for is_descending in (True, False):
        board.get_by_role("button", name="n-f1").click()
        scores = [float(text.split()[0]) for text in column("n-f1")]
        assert len(scores) == 15
        assert scores == sorted(scores, reverse=is_descending)
    board.get_by_role("button", name="seconds").click()
    assert column("seconds")[:3] == ["129", "225", "-"]

    figures = page.locator("figure")
    assert figures.locator("h3").all_inner_texts() == [
        "Scores over KCR",
        "Scores over LAR",
        "n-f1 against k-f1",
        "f1 against seconds",
        "Training curves",
    ]
    # Curves start with our two methods and the paper's best three.
    points = [figure.locator(".scatterlayer .point").count() for figure in figures.all()]
    assert points[0] == 5 * 2
    assert points[2:] == [15, 2, 6]
    figures.last.locator("select").select_option(index=1)
    assert figures.last.locator(".scatterlayer .point").count() == 2

    assert any("onerror" in text for text in page.locator(".legendtext").all_text_contents())
    assert page.locator("main a, main img").count() == 0
    assert (requests, dialogs) == ([file.as_uri()], [])

    page.set_viewport_size({"width": 390, "height": 800})
    page.reload()
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_long_names_leave_room_for_the_plot_at_any_width(page, show):
    figure = show(RESULTS / "biencoder-runs.jsonl", dataset="snips", tables=["gaps"]).first
    for width in (1280, 700, 420):
        page.set_viewport_size({"width": width, "height": 800})
        room = figure.bounding_box()["width"]
        expect(figure.locator("svg").first).to_have_attribute("width", re.compile(f"^{room:.0f}"))
        area = figure.locator(".nsewdrag").bounding_box()
        assert area["width"] > 0.75 * room and area["height"] > 220


def test_a_chosen_metric_is_named_on_its_axis_and_survives_going_back(page, show, grid):
    figure = show(grid).first
    figure.locator("select").select_option(label="n-f1")
    page.goto("about:blank")
    page.go_back()
    expect(figure.locator(".ytitle")).to_have_text("n-f1")
    assert figure.locator("option:checked").inner_text() == "n-f1"
    assert drawn(figure)["whole"] == [9, 9, 9]


def test_charts_follow_dark_mode_and_are_saved_dark_on_white(page, show, grid):
    figure = show(grid).first
    page.emulate_media(color_scheme="dark")
    expect(figure.locator(".xtitle")).to_have_css("fill", "rgb(227, 231, 236)")
    figure.hover()
    with page.expect_download() as download:
        figure.get_by_label("Save as SVG").click()
    svg = Path(download.value.path()).read_text()
    assert re.search(r"<rect[^>]*fill: rgb\(255, 255, 255\); fill-opacity: 1", svg)
    assert "fill: rgb(28, 33, 40)" in svg and "rgb(227, 231, 236)" not in svg


def test_a_missing_cell_is_named_and_breaks_its_curve_and_its_method_is_drawn(page, show, grid):
    figures = show(grid)
    expect(page.get_by_role("cell", name="own, KCR 0.5, LAR 0.1, fold 1")).to_be_visible()
    assert drawn(figures.first) == {
        "whole": [50.25, 50.5, 50.75],
        "holed": [60.25, None, 60.75],
        "holed †": [None, 60.5, None],
    }
    assert [list(drawn(each)) for each in figures.all()[1:]] == [["whole", "holed †"]] * 2

    page.get_by_label("Find methods").fill("HOLED")
    expect(figures.last.locator(".legendtext")).to_have_text(["holed †"])
    assert set(page.locator("td.name:visible").all_inner_texts()) == {"holed"}
    page.get_by_text("How to read this page").click()
    assert all(term in page.locator("dl").inner_text() for term in ("full-dev", "KCR", "Bold"))


def test_names_and_headings_stay_while_a_table_scrolls_and_access_fits(page, show):
    show(RESULTS / "fast.jsonl", task="gcd", dataset="mcid", tables=["leaderboard"])
    box = page.locator(".scroll").first
    assert box.evaluate("box => box.scrollWidth <= box.clientWidth")
    page.set_viewport_size({"width": 420, "height": 300})
    assert min(box.evaluate("b => (b.scrollTo(9999, 9999), [b.scrollLeft, b.scrollTop])")) > 50
    frame = box.bounding_box()
    assert box.locator("td.name").last.bounding_box()["x"] == pytest.approx(frame["x"], abs=1)
    assert box.locator("th").last.bounding_box()["y"] == pytest.approx(frame["y"], abs=1)


def test_a_first_click_sorts_best_first_and_no_empty_axis_is_drawn(page, show, record):
    details = {"training": {"head": {"losses": [2.0, 1.0]}}}
    runs = [
        record(n, metrics={"f1": v, "fpr95": v}, details=details) for n, v in [("a", 9), ("b", 1)]
    ]
    figures = show(runs, metrics=["f1", "fpr95"])
    table = page.locator("table").first
    for heading, best in [("fpr95", "b"), ("mean rank", "a"), ("f1", "a"), ("#", "a")]:
        table.get_by_role("button", name=heading, exact=True).click()
        assert table.locator("td.name").first.inner_text() == best
    assert figures.last.locator(".ytitle, .y2title").all_text_contents() == ["loss"]
