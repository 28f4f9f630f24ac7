"""The settings of the manual's site, which `make docs` builds into docs/_build."""

import sys
import tomllib
from pathlib import Path

_PROJECT = tomllib.loads(Path(__file__).parents[1].joinpath("pyproject.toml").read_text("utf-8"))

project = "BOLT"
version = release = _PROJECT["project"]["version"]

sys.path.append(str(Path(__file__).with_name("reference")))
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "generating"]
include_patterns = ["index.md", "glossary.md", "*/*.md"]
# Links to headings, as in page.md#a-heading, then work here as they do on a code host.
myst_heading_anchors = 4

# Docstrings put names in single backticks, and say in words what each parameter takes.
default_role = "code"
autodoc_typehints = "none"
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
napoleon_use_param = False
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"BOLT {version}"
html_show_copyright = False
html_copy_source = False
# Excerpts in search results need a web server, and the site is read from disk.
html_show_search_summary = False
