"""The settings of the manual's site, which `make docs` builds into docs/_build."""

import tomllib
from pathlib import Path

_PROJECT = tomllib.loads(Path(__file__).parents[1].joinpath("pyproject.toml").read_text("utf-8"))

project = "BOLT"
version = release = _PROJECT["project"]["version"]

extensions = ["myst_parser"]
include_patterns = ["index.md", "glossary.md", "*/*.md"]
# Links to headings, as in page.md#a-heading, then work here as they do on a code host.
myst_heading_anchors = 4

html_theme = "furo"
html_title = f"BOLT {version}"
html_show_copyright = False
html_copy_source = False
