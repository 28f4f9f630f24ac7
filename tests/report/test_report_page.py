"""The HTML report, in a browser."""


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
    assert column("seconds")[:3] == ["225", "129", "-"]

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
