"""Which edits count as changed code."""

import linecache

import pytest

from bolt_core.benchmark import fingerprint

FILES = {
    "__init__.py": "",
    "method.py": (
        "import json\nfrom . import tables\nfrom .parts import helper as assist\n"
        'class Method:\n    """Doc."""\n    def fit(self):\n'
        "        from mine.late import lazy\n"
        "        return assist() + lazy() + tables.TABLE[0]\n"
        "class Other:\n    size = 10\n"
    ),
    "parts.py": "RATE = 11\nSPARE = 12\ndef helper():\n    return RATE\n",
    "late.py": "def lazy():\n    return 13\n",
    "tables.py": "TABLE = {}\nTABLE[0] = 14\n",
    "command.py": "LIMIT = 15\n",
}


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("RATE = 11", "RATE = 0", True),
        ("return 13", "return 0", True),
        ("TABLE[0] = 14", "TABLE[0] = 0", True),
        ("helper as assist", "SPARE as assist", True),
        ("size = 10", "size = 0", False),
        ("SPARE = 12", "SPARE = 0", False),
        ("LIMIT = 15", "LIMIT = 0", False),
        ('"""Doc."""', '"""Better doc."""', False),
        ("return RATE", "return (RATE)  # Why.", False),
    ],
)
def test_an_edit_counts_only_if_the_method_reaches_it(old, new, counts, tmp_path, monkeypatch):
    def digest(edit):
        for name, source in FILES.items():
            (tmp_path / "mine" / name).write_text(edit(source))
        linecache.checkcache()
        for cached in (fingerprint.code_digest, fingerprint._bindings, fingerprint._source_file):
            cached.cache_clear()
        return fingerprint.code_digest("mine.method:Method")

    (tmp_path / "mine").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    assert (digest(str) != digest(lambda source: source.replace(old, new))) == counts


def test_a_bundled_method_reaches_its_parts_and_no_command():
    reached = "\n".join(fingerprint.reached_code("bolt_ostc.fast:OstcFast"))
    for part in ("class KernelRidge", "class Blend", "class FastSettings", "def setting"):
        assert part in reached
    for other in ("class Adb", "class GcdFast", "def bench", "def print_table"):
        assert other not in reached
