"""The pages and scripts about trained methods stay true."""

import re
import runpy
from pathlib import Path

from bolt_core import MethodSpec, create_encoder, hookimpl, registry
from bolt_core.protocol import Protocol, make_split

ROOT = Path(__file__).parents[2]


def test_the_methods_page_is_up_to_date_whatever_else_is_installed(monkeypatch):
    class Stranger:
        @hookimpl
        def register_methods(self):
            yield MethodSpec(name="strange", task="ostc", summary="", target="nowhere:Nothing")

    monkeypatch.setattr(registry.Registry, "_add_installed", lambda self: self.add("x", Stranger()))
    monkeypatch.syspath_prepend(ROOT / "docs")
    module = runpy.run_path(str(ROOT / "docs/render_methods.py"))
    assert module["PAGE"].read_text("utf-8") == module["render"](), (
        "Run python docs/render_methods.py"
    )


def test_the_guides_example_tunes_two_blocks(tiny_transformer, easy_dataset):
    page = (ROOT / "docs/training.md").read_text("utf-8")
    names = {
        "encoder": create_encoder(tiny_transformer(layers=3)),
        "data": make_split(easy_dataset, Protocol(0.5, 0.5), ()).training,
        "seed": 0,
    }
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert {name.split(".")[3] for name in names["tuned"].tuning.weights} == {"1", "2"}
