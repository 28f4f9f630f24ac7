"""What the review page shows and saves when things go wrong, or a hand slips."""

import os
import signal
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from bolt_workflow import review
from bolt_workflow.discovery.stored import StoredDiscovery
from bolt_workflow.promotion.training_file import TrainingFile

KNOWN = (["my bill"], ["my parcel"])
THREE = (*KNOWN, ["gift card"], ["voucher"], ["spam"])
LONG = "a long story " * 200 + "with an ending"


@pytest.fixture
def reviewing(every_page, make_discovery, page_server, settled, sheet):
    """Opens the review of a discovery that is made from lists of texts."""

    def start(*groups, **options):
        folder = make_discovery(*groups, **options)
        server = stack.enter_context(page_server(review, folder))
        every_page.goto(server.url)
        expect(every_page.locator("li").first).to_be_visible()

        def press(*keys):
            for key in keys:
                every_page.keyboard.press(key)
                settled(every_page)

        def saved(column="decision"):
            settled(every_page)
            return [row[column] for row in sheet.read(folder / "decisions.csv")]

        def kill():
            server.kill()
            server.join()

        return every_page, SimpleNamespace(
            folder=folder, server=server, press=press, saved=saved, kill=kill
        )

    with ExitStack() as stack:
        yield start


def expect_cluster(page, name, *texts):
    expect(page.locator("#title")).to_have_text(name)
    if texts:
        expect(page.locator("li .text")).to_have_text(list(texts))


def test_a_failed_save_stays_in_view_on_its_cluster(reviewing):
    page, do = reviewing(*KNOWN, [f"gift card {n}" for n in range(60)], ["voucher"])
    problem = page.locator("#problem")
    page.keyboard.type("mbiling")
    do.press("Enter")
    expect(problem).to_contain_text("Not saved")
    expect(problem).to_contain_text("Did you mean 'billing'")
    expect_cluster(page, "topic 2")
    expect(page.locator("#into")).to_have_value("biling")
    # Otherwise the letters of a correction would act as keys.
    expect(page.locator("#into")).to_be_focused()

    do.kill()
    for answer in (lambda: page.click("#accept"), lambda: do.press("i")):
        page.click("#dismiss")
        do.saved()
        page.locator("li").last.scroll_into_view_if_needed()
        answer()
        expect(problem).to_contain_text("Not saved. The server has stopped")
        expect(problem).to_be_in_viewport(ratio=1)
        expect_cluster(page, "topic 2")
    expect(page.locator("li").last).to_be_in_viewport()
    expect(page.locator("#summary")).to_contain_text("0 decided")
    assert do.saved() == ["", ""]
    do.press("j")
    expect_cluster(page, "topic 3")
    expect(problem).to_contain_text("Not saved")


def test_a_search_or_a_known_class_keeps_the_place(reviewing):
    page, do = reviewing(*KNOWN, *([f"text {n}"] for n in range(1, 41)))
    do.press("i")
    page.locator("nav button").nth(22).click()
    page.fill("#search", "parcel")
    expect_cluster(page, "1 text found", "my parcel")
    page.fill("#search", "")
    expect_cluster(page, "topic 24", "text 23")
    page.locator("#search").blur()

    page.click("#map", position={"x": 10, "y": page.locator("#map").bounding_box()["height"] / 2})
    expect_cluster(page, "billing", "my bill")
    do.press("a", "j")
    expect_cluster(page, "topic 24", "text 23")
    expect(page.locator("nav [aria-current]")).to_be_in_viewport()

    page.locator("nav button").last.click()
    do.press("g")
    expect_cluster(page, "topic 3", "text 2")
    assert do.saved() == ["ignore"] + [""] * 39


def test_one_gesture_makes_one_decision_and_undo_takes_it_back(reviewing):
    page, do = reviewing(*THREE)
    # The browser times the two clicks, so that a busy machine cannot draw them apart.
    page.locator("#accept").evaluate(
        "button => { button.click(); setTimeout(() => button.click()) }"
    )
    expect_cluster(page, "topic 3", "voucher")
    assert do.saved() == ["accept", "", ""]
    do.press("u")
    expect_cluster(page, "topic 2", "gift card")
    assert do.saved() == ["", "", ""]

    page.click("#accept")
    expect_cluster(page, "topic 3")
    assert do.saved() == ["accept", "", ""]
    do.press("Space")
    for _ in range(3):
        page.keyboard.down("a")
        expect_cluster(page, "topic 4")
        assert do.saved() == ["accept", "accept", ""]
    page.keyboard.up("a")

    page.keyboard.type("iuu")
    expect_cluster(page, "topic 3")
    assert do.saved() == ["accept", "", ""]


def test_a_slow_double_click_is_one_click(make_discovery, page_server, page, settled, sheet):
    folder = make_discovery(*THREE)
    with page_server(review, folder) as server:
        page.goto(server.url)
        page.hover("#accept")
        for count in (1, 2):
            page.mouse.down(click_count=count)
            page.mouse.up(click_count=count)
            settled(page)
    assert [row["decision"] for row in sheet.read(folder / "decisions.csv")] == ["accept", "", ""]


def test_the_count_is_what_promote_adds(reviewing):
    gifts = ["gift card"] * 30 + ["stray"] * 2 + ["gift sum", "gift box"]
    page, do = reviewing(["my bill", "a voucher’s\n  worth"], ["my parcel"], gifts, ["spam"])
    expect(page.locator("#count")).to_have_text("4 texts to promote, from 34 rows")
    do.press("n", "n", "x")
    expect(page.locator("#count")).to_have_text("3 texts to promote, from 32 rows · 1 removed")
    page.fill("#search", "Voucher‘s worth")
    page.get_by_role("button", name="Add to topic 2").click()
    expect(page.locator("li .place")).to_have_text("in topic 2")
    page.click("#back button")
    expect(page.locator("li", has_text="worth")).to_contain_text("added")
    do.press("a", "i")
    expect(page.locator("#finished")).to_contain_text("the 4 accepted texts")
    expect(page.locator("#finished code")).to_contain_text(f"bolt promote {do.folder} --model")

    do.kill()
    added = TrainingFile.first(StoredDiscovery.open(do.folder)).texts
    assert added == ["a voucher's\n  worth", "gift card", "gift sum", "gift box"]


def test_a_search_result_is_readable_and_opens_at_its_text(reviewing):
    name = "questions_about_a_parcel_that_was_delivered_to_the_wrong_address_" * 2
    orders = [f"where is order {n}." for n in range(250)]
    page, do = reviewing(["my bill"], orders, ["gift"], classes=["billing", name])
    if page.viewport_size["width"] > 960:
        page.set_viewport_size({"width": 960, "height": 700})
    page.fill("#search", "order 199")
    expect_cluster(page, "1 text found", "where is order 199.")
    assert page.locator("li .text").bounding_box()["height"] < 30
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.click("li .place")
    current = page.locator("li[aria-current] .text")
    expect(current).to_have_text("where is order 199.")
    expect(current).to_be_in_viewport()
    for key, number, place in (("n", 200, "201 to 250"), ("p", 199, "101 to 200")):
        do.press(key)
        expect(current).to_have_text(f"where is order {number}.")
        expect(current).to_be_in_viewport()
        expect(page.locator("#pages")).to_contain_text(f"{place} of 250")


def test_a_merge_is_undecided_until_it_reaches_a_class(reviewing):
    page, do = reviewing(*THREE)
    page.keyboard.type("m#3")
    do.press("Enter", "i", "a")
    expect_cluster(page, "topic 2")
    expect(page.locator("#summary")).to_have_text("3 new clusters, 2 decided")
    expect(page.locator("nav small").first).to_contain_text("undecided, since #3 is not accepted")
    expect(page.locator("#finished")).to_be_hidden()
    do.press("j", "a")
    expect(page.locator("nav small").first).to_contain_text("merged into topic 3")
    expect(page.locator("#finished")).to_be_visible()


def test_a_name_in_another_case_is_queried(reviewing):
    page, do = reviewing(*THREE)
    for number, (name, answer) in enumerate((("Billing", "Yes"), ("DELIVERY", "No"))):
        page.keyboard.type(f"r{name}")
        do.press("Enter", "a")
        expect(page.locator("#query")).to_contain_text(f"the class “{name.lower()}” only in case")
        assert do.saved()[number] == ""
        page.locator("#query button", has_text=answer).click()
        assert do.saved()[number] == "accept"
    assert do.saved("name") == ["billing", "DELIVERY", "topic 4"]


def test_a_cluster_is_widened_and_split_and_both_are_undone(reviewing):
    cards = ["lost card", "lost my card", "stolen card"]
    page, do = reviewing(
        ["my bill", "a fee"],
        ["my parcel"],
        cards,
        ["extra fee"],
        halves={2: {4: cards[:2], 5: cards[2:]}},
        near={"a fee": 3},
    )
    expect(page.locator("#facts")).to_contain_text("3 messages, where about 1 would be expected")
    expect(page.locator("#widen")).to_be_hidden()
    do.press("s")
    expect_cluster(page, "topic 4", *cards[:2])
    expect(page.locator("#split")).to_be_hidden()
    do.press("a", "i")
    expect_cluster(page, "topic 3", "extra fee")
    page.get_by_role("button", name="Widen by 1 text").click()
    expect_cluster(page, "topic 3", "extra fee", "a fee")
    do.press("a")
    expect(page.locator("#summary")).to_have_text("3 new clusters, 3 decided")
    expect(page.locator("#finished")).to_contain_text("the 4 accepted texts")
    assert do.saved() == ["split", "accept", "ignore", "accept"]
    assert TrainingFile.first(StoredDiscovery.open(do.folder)).added == {"topic 3": 2, "topic 4": 2}

    page.keyboard.type("uuuuu")
    expect_cluster(page, "topic 2", *cards)
    expect(page.locator("nav small")).to_have_text(["#2 · 3 texts", "#3 · 1 text"])
    assert set(do.saved() + do.saved("widen")) == {""}


def test_a_long_text_and_the_copy_for_a_colleague(reviewing):
    gifts = [LONG, "it’s a\ngift", *(f"gift card {n}" for n in range(40))]
    page, do = reviewing(*KNOWN, gifts, [f"voucher {n}" for n in range(40)])

    def read_the_rest():
        text = page.locator("li .text").first
        expect(text).to_have_text(f"{LONG[:1000]}… Show the rest")
        text.get_by_role("button").click()
        expect(text).to_have_text(LONG)

    read_the_rest()
    do.press("n", "x")
    os.kill(do.server.pid, signal.SIGINT)
    do.server.join()
    page.goto((do.folder / "discovery.html").as_uri())
    read_the_rest()
    expect(page.locator(".removed .text")).to_have_text(LONG)
    expect(page.locator("#accept")).to_be_hidden()
    origin = page.locator("#origin")
    expect(origin).to_contain_text("84 rows: 82 in new clusters, 2 in known classes, 0 unassigned")
    expect(origin).to_contain_text(
        f"inbox.csv · discovered on {StoredDiscovery.open(do.folder).created}"
    )
    expect(page.locator("#legend")).to_have_text("New cluster Known class Unassigned")
    expect(page.locator("#facts")).to_contain_text("novelty 3, where known classes have about 1")

    page.locator("li").last.scroll_into_view_if_needed()
    expect(page.locator("#title")).not_to_be_in_viewport()
    page.keyboard.press("j")
    expect(page.locator("li .text").first).to_have_text("voucher 0")
    expect(page.locator("#title")).to_be_in_viewport()
    page.fill("#search", "It’s a gift")
    expect_cluster(page, "1 example found", "it's a gift")
