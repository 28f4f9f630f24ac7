import json
import random
from collections import Counter

from playwright.sync_api import expect
from sklearn.metrics import f1_score

from bolt_core import load_dataset
from bolt_workflow import Classifier, discover, fit, review

MARKUP = '</script><img src=x onerror="document.title=1"><b>$data</b>'
FORMULA = '=HYPERLINK("x")'
GROUPS = (
    ["my bill"],
    ["my parcel"],
    [MARKUP, FORMULA],
    ["gift card"],
    ["voucher"],
    ["spam"],
    ["fee"],
)


def test_decisions_by_keyboard_and_mouse_outlive_a_kill(
    make_discovery, page_server, every_page, settled, sheet
):
    page, folder, requested = every_page, make_discovery(*GROUPS), []
    page.on("request", lambda request: requested.append(request.url))
    with page_server(review, folder) as server:
        page.goto(server.url)
        expect(page.locator("li .text")).to_have_text([MARKUP, FORMULA])
        page.keyboard.type("nnxr=1+1 <i>\na")
        settled(page)
        page.fill("#name", "gifts")
        page.click("#accept")
        for keys in ("m#3\n", "i"):
            settled(page)
            page.keyboard.type(keys)
        settled(page)
        page.fill("#into", "billing")
        page.click("#merge")
        expect(page.locator("#summary")).to_contain_text("5 decided")
    expect(page.locator("nav small").nth(2)).to_contain_text("merged into gifts")
    assert page.locator("img, i, li b").count() == 0
    assert all(url.startswith(server.url.partition("#")[0]) for url in requested)
    rows = sheet.read(folder / "decisions.csv")
    assert [(row["decision"], row["name"], row["into"]) for row in rows] == [
        ("accept", "'=1+1 <i>", ""),
        ("accept", "gifts", ""),
        ("merge", "topic 4", "#3"),
        ("ignore", "topic 5", ""),
        ("merge", "topic 6", "billing"),
        ("remove", "", ""),
    ]
    assert rows[-1]["text"] == f"'{FORMULA}"
    with page_server(review, folder) as server:
        page.goto(server.url)
        expect(page.locator("#title")).to_have_text("=1+1 <i>")
        expect(page.locator(".removed .text")).to_have_text(FORMULA)


def test_the_static_page_is_one_read_only_file(make_discovery, page):
    address = (make_discovery(*GROUPS) / "discovery.html").as_uri()
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(address)
    expect(page.locator("li .text")).to_have_text([MARKUP, FORMULA])
    expect(page.locator("#accept")).to_be_hidden()
    page.fill("#search", "vouch")
    expect(page.locator("li .text")).to_have_text(["voucher"])
    assert (requested, page.title(), page.locator("img").count()) == ([address], "BOLT review", 0)


def test_200000_rows_come_a_page_at_a_time(make_discovery, page_server, page):
    folder = make_discovery(["my bill"], ["my parcel"], [f"order {n}." for n in range(200_000)])
    with page_server(review, folder) as server:
        page.goto(server.url)
        expect(page.locator("#texts li")).to_have_count(100)
        page.click("#next")
        expect(page.locator("#pages")).to_contain_text("101 to 200 of 200,000")
        page.fill("#search", "order 199999")
        expect(page.locator("li .text")).to_have_text(["order 199999."])
    assert (folder / "discovery.html").stat().st_size < 50_000


def test_only_the_page_itself_may_decide(make_discovery, bolt_server, http, sheet):
    folder = make_discovery(*GROUPS)
    with bolt_server("review", folder) as server:
        root, token = server.url.split("#")
        own, accept = {"Authorization": f"Bearer {token}"}, {"decision": "accept"}
        assert "voucher" not in http(root)[1]
        assert http(f"{root}overview")[0] == http(f"{root}clusters/2", accept)[0] == 401
        assert http(f"{root}clusters/2", accept, {**own, "Origin": "https://example.org"})[0] == 403
        assert http(f"{root}clusters/2", {"decision": "merge", "into": "#2"}, own)[0] == 409
        assert http(f"{root}clusters/2", {"decison": "accept"}, own)[0] == 422
        assert {row["decision"] for row in sheet.read(folder / "decisions.csv")} == {""}

        header = ("cluster", "decision", "name", "into", "text", "note")
        sheet.write(folder / "decisions.csv", [(3, "Ignore", "", "", "", "ask sales")], header)
        verdicts = json.loads(http(f"{root}clusters/2", accept, own)[1])["verdicts"]
        assert (verdicts["2"]["label"], verdicts["3"]["decision"]) == ("topic 2", "ignore")
        assert sheet.read(folder / "decisions.csv")[1]["note"] == "ask sales"
        server.terminate()
        assert server.wait() == 0
    assert '"label": "topic 2"' in (folder / "discovery.html").read_text("utf-8")


def test_ten_hidden_banking_intents_go_round_the_loop(
    mirror, bolt, bolt_server, page, settled, sheet, tmp_path
):
    data, rng = load_dataset("banking"), random.Random(0)
    hidden = rng.sample(sorted(data.classes), 10)
    known = sorted(set(data.classes) - set(hidden))
    truth = dict(zip(data.train.texts, data.train.labels, strict=True))
    rows = rng.sample(list(truth.items()), len(truth))
    old = [row for row in rows if row[1] in known]
    labelled = sheet.write(tmp_path / "labelled.csv", old[:2500])
    traffic = [text for text, _ in [row for row in rows if row[1] in hidden][:600] + old[2500:3500]]
    fit(labelled, out=tmp_path / "old", turns=0)
    found = discover(traffic, labeled=labelled, out=tmp_path / "found")

    # The reviewer knows the true labels, and judges a cluster by the texts that the page shows.
    with bolt_server("review", tmp_path / "found") as server:
        page.goto(server.url)
        for cluster in found.new_clusters:
            expect(page.locator("li .text").first).to_be_visible()
            assert f"#{cluster.cluster} " in page.inner_text("nav [aria-current] small")
            shown = page.locator("li .text").all_text_contents()
            label, votes = Counter(map(truth.get, shown)).most_common(1)[0]
            if votes <= len(shown) / 2:
                page.keyboard.press("i")
            elif label in known:
                page.keyboard.type(f"m{label}\n")
            else:
                page.keyboard.type(f"r{label}\na")
            settled(page)
    pairs = list(zip(data.test.texts[::2], data.test.labels[::2], strict=True))
    test = sheet.write(tmp_path / "test.csv", pairs)
    inputs = ("--model", tmp_path / "old", "--labeled", labelled, "--test", test)
    done = bolt("promote", tmp_path / "found", *inputs, "-o", tmp_path / "new", "--json")
    assert {change["label"] for change in done.records[0]["old_classes"]} == set(known)

    def f1(model, labels, among):
        texts, true = zip(*(pair for pair in pairs if pair[1] in among), strict=True)
        said = Classifier.load(tmp_path / model).columns(texts)["prediction"]
        return 100 * f1_score(true, [label or "" for label in said], labels=labels, average=None)

    assert (f1("new", hidden, data.classes) >= 70).sum() >= 7
    for among in (known, data.classes):
        assert f1("new", known, among).mean() >= f1("old", known, among).mean() - 2
