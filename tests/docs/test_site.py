"""The manual builds, works offline, has no broken link, and stays short."""

import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from mdit_py_plugins.anchors import anchors_plugin

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [*ROOT.glob("*.md"), *DOCS.glob("*.md"), *DOCS.glob("[!_]*/*.md")]
GENERATED = re.compile(r"^<!-- (?!end)[^\n]*-->$.*?^<!-- end -->$", re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "sphinx", "--fail-on-warning", "--quiet", DOCS, folder]
    built = subprocess.run(command, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    return folder


def broken_links(pages, read):
    """Each local link of the pages that leads to no file, or to no place in that file."""
    documents = {}

    def document(page):
        if page not in documents:
            parsed = BeautifulSoup(read(page), "html.parser")
            documents[page] = parsed, {tag["id"] for tag in parsed.select("[id]")}
        return documents[page]

    for page in pages:
        for tag in document(page)[0].select("a[href], link[href], [src]"):
            link = urlsplit(tag.get("href", tag.get("src")))
            target = (page.parent / unquote(link.path)).resolve() if link.path else page
            if link.scheme:
                is_broken = tag.name != "a"  # Anything else would be fetched from the network.
            else:
                is_broken = not target.exists() or (
                    link.fragment and unquote(link.fragment) not in document(target)[1]
                )
            if is_broken:
                yield f"{page.name}: {link.geturl()}"


def as_on_a_code_host(page):
    markdown = MarkdownIt().enable("table").use(anchors_plugin, max_level=6)
    return markdown.render(page.read_text("utf-8"))


def test_a_missing_file_or_heading_and_an_outside_request_are_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# A b\n[1](#a-b) [2](#c) [3](d.md) [4](https://e.org) ![5](https://e.org/f)")
    expected = ["a.md: #c", "a.md: d.md", "a.md: https://e.org/f"]
    assert list(broken_links([page], as_on_a_code_host)) == expected


def test_no_link_is_broken_on_a_code_host():
    assert not list(broken_links(PAGES, as_on_a_code_host))


@pytest.mark.slow
def test_the_site_has_no_broken_link(site):
    assert not list(broken_links(site.rglob("*.html"), lambda file: file.read_text("utf-8")))


def test_the_search_works_offline(site, page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto((site / "index.html").as_uri())
    page.get_by_placeholder("Search").fill("container")
    page.keyboard.press("Enter")
    page.locator("#search-results").get_by_role("link", name="Serve a model").first.click()
    page.get_by_role("heading", name="Build a container").wait_for()
    assert all(url.startswith("file:") for url in requested)


def test_the_written_pages_are_short():
    words = {page: len(GENERATED.sub("", page.read_text("utf-8")).split()) for page in PAGES}
    assert sum(words.values()) < 15_000, words
