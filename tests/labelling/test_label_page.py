"""The labelling page in real browsers, and the way from an unlabelled file to a served model."""

import csv
import json
import os
import shlex
import signal
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from bolt_core import create_encoder
from bolt_workflow import label, serve

INBOX = ["where is my parcel", "pay a bill", "a gift voucher", "my parcel is late", "the cup"]
NAMES = {"label": ["parcel", "bill"]}


@pytest.fixture
def labelling(page_server, settled, out):
    """Starts the server, and opens its page in a tab."""

    def start(page, inbox, **options):
        options |= {"out": out, "encoder": create_encoder("tfidf")}
        server = stack.enter_context(page_server(label, inbox, **options))
        page.goto(server.url)
        expect(page.locator("main")).to_be_visible()

        def press(*keys):
            for key in keys:
                page.keyboard.press(key)
                settled(page)

        def name(typed, *keys):
            page.locator("#name").fill(typed)
            press(*keys, "Enter")

        def kill():
            server.kill()
            server.join()

        return SimpleNamespace(
            server=server,
            press=press,
            name=name,
            kill=kill,
            text=page.locator("#text").text_content,
        )

    with ExitStack() as stack:
        yield start


def test_each_key_gives_its_answer(every_page, labelling, saved):
    page, do = every_page, labelling(every_page, INBOX)
    expect(page.locator("#name")).to_be_focused()
    expect(page.locator("#confirm")).to_be_hidden()
    asked = [do.text()]
    do.name("gift card")
    for answer in (lambda: do.press("Enter"), lambda: do.press("n"), lambda: do.press("s")):
        asked.append(do.text())
        answer()
    asked.append(do.text())
    do.press("c")
    expect(page.locator("#name")).to_have_value("")
    do.name("card", "ArrowDown")
    labels = ["gift card", "gift card", "none of these", "", "card"]
    assert saved("text", "label") == list(zip(asked, labels, strict=True))
    expect(page.locator("#finished")).to_be_visible()

    do.press("u", "u")
    assert (do.text(), len(saved("text"))) == (asked[3], 3)
    do.press("1")
    do.name("GIFT")
    assert saved("label")[3:] == ["gift card", "gift card"]


def test_markup_stays_text_and_a_slipping_hand_gives_one_answer(
    every_page, labelling, saved, settled
):
    inbox = [f"<img src=x onerror=alert(1)> {text} " + "w" * 3000 for text in INBOX]
    names = {"text": ["parcel", "bill"], "label": ["<b>" + "long_name" * 20, "bill"]}
    page, do = every_page, labelling(every_page, inbox, labeled=names)
    assert do.text() in inbox
    expect(page.locator("#likeliest span")).to_have_text(names["label"])
    expect(page.locator("#confirm")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.locator("#confirm").dblclick()
    settled(page)
    do.press("Space")
    assert len(saved("text")) == 3
    for _ in range(3):
        page.keyboard.down("Enter")
        settled(page)
    page.keyboard.up("Enter")
    assert len(saved("text")) == 4
    # The server is paused, so that the second key comes while the first is being saved.
    os.kill(do.server.pid, signal.SIGSTOP)
    shown = do.text()
    page.keyboard.type("2n")
    assert do.text() == shown
    os.kill(do.server.pid, signal.SIGCONT)
    settled(page)
    assert saved("text", "label")[4:] == [(shown, "bill")]


def test_a_failed_save_stays_on_its_text_and_a_kill_loses_nothing(
    every_page, labelling, saved, out
):
    page, do = every_page, labelling(every_page, INBOX, labeled=NAMES)
    problem, shown = page.locator("#problem"), do.text()
    out.chmod(0o444)
    do.name("a new class")
    expect(problem).to_contain_text("Not saved")
    expect(problem).to_contain_text("write-protected")
    expect(page.locator("#name")).to_have_value("a new class")
    out.chmod(0o644)
    do.press("Enter")
    expect(problem).to_be_hidden()

    following = do.text()
    do.kill()
    page.locator("#command").scroll_into_view_if_needed()
    do.press("Enter")
    expect(problem).to_contain_text("Not saved. The server has stopped.")
    expect(problem).to_be_in_viewport()
    assert do.text() == following
    assert saved("text", "label")[2:] == [(shown, "a new class")]
    assert labelling(page, INBOX, labeled=NAMES).text() == following
    expect(page.locator("#totals")).to_have_text("labels.csv · 1 answer")


def test_a_suspect_label_gets_a_second_look(page, labelling, truth, saved):
    rows = {t: c for t, c in truth.items() if c in ("discount_code", "sign_in_problem")}
    slip = next(text for text in rows if "password" in text)
    given = {"text": list(rows), "label": list((rows | {slip: "discount_code"}).values())}
    do = labelling(page, list(truth), labeled=given)
    question = do.text()
    expect(page.locator("#look")).to_be_visible()
    do.press("l")
    assert do.text() == slip
    expect(page.locator("#suggestion")).to_have_text("Keep “discount_code”")
    for keys, answer in ((["u"], ("discount_code", "")), ([], ("sign_in_problem", "checked"))):
        do.name("sign")
        do.press(*keys)
        assert (slip, *answer) in saved("text", "label", "status")
    do.press("u", "Escape")
    assert do.text() == question


def test_a_second_tab_cannot_answer_or_undo_blindly(page, labelling, saved, http):
    do = labelling(page, INBOX, labeled=NAMES)
    url, token = do.server.url.split("#")
    assert http(f"{url}state")[0] == 401
    secret = {"Authorization": f"Bearer {token}"}
    asked = json.loads(http(f"{url}state", headers=secret)[1])["question"]
    assert http(f"{url}answer", {"id": asked["id"], "label": "bill"}, secret)[0] == 200
    assert http(f"{url}undo", {"id": "another"}, secret)[0] == 409
    do.press("n")
    expect(page.locator("#problem")).to_contain_text("answered elsewhere")
    assert saved("label")[2:] == ["bill"]


def test_from_an_unlabelled_file_to_a_served_model(
    every_page, labelling, truth, tmp_path, bolt, page_server, http
):
    classes = ("discount_code", "sign_in_problem")
    inbox = [text for text in truth if truth[text] in classes]
    with (tmp_path / "inbox.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([text] for text in ["text", *inbox])
    page, do = every_page, labelling(every_page, tmp_path / "inbox.csv")
    # Without the pause against double presses, which has a test of its own.
    page.evaluate("() => { const wait = setTimeout; window.setTimeout = (then) => wait(then) }")
    for _ in range(25):
        name = truth[do.text()]
        if page.locator("#suggestion").text_content() == name:
            do.press("Enter")
        else:
            do.name(name)
    expect(page.locator("#measured")).to_contain_text("your 5 random texts")
    expect(page.locator("#curve")).to_be_visible()
    command = shlex.split(page.locator("#command").text_content())
    do.kill()

    bolt(*command[1:], "-e", "tfidf", "--turns=0", cwd=tmp_path)
    texts = ["My discount code does not work", "I forgot my password and cannot log in"]
    with page_server(serve, tmp_path / "model", port=0) as server:
        predictions = json.loads(http(f"{server.url}/predict", {"texts": texts})[1])["predictions"]
    assert tuple(each["prediction"] for each in predictions) == classes
