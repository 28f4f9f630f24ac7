"""Whatever the reference shows is documented in full, and its examples run."""

import doctest
import inspect
import re
import runpy
import shutil
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import get_args, get_origin, get_type_hints

import pytest

import bolt_workflow
from bolt_core import list_installed

ROOT = Path(__file__).parents[2]
STUBS = [*ROOT.glob("*/src/*/__init__.pyi"), *ROOT.glob("plugins/*/src/*/__init__.pyi")]
render = runpy.run_path(str(ROOT / "docs/reference/generating.py"))["render"]


def page(name):
    return render((ROOT / f"docs/reference/{name}.md").read_text("utf-8"))


DIRECTIVE = r"^\.\. (?:auto\w+|py:class|py:function):: ([\w.]+)"
HIDDEN = r"(?:\n +:members:\n +:exclude-members: (.*))?"
#: Each module, function and class of the Python API, with the members that it hides.
SHOWN = {
    name: hidden.split(", ")
    for name, hidden in re.findall(DIRECTIVE + HIDDEN, page("python"), re.M)
}
TRAINING = [name for name in SHOWN if name.startswith("bolt_encoders.training.")]
#: These are shown at work in examples/fine_tuning.py, which has a test of its own.
FINE_TUNING = [
    name
    for name in TRAINING
    if f"{name.rpartition('.')[2]}(" in (ROOT / "examples/fine_tuning.py").read_text("utf-8")
]
HOOKS = [name for name in SHOWN if ".hookspecs." in name]


def parameters(function):
    """Their names, with those of a TypedDict in place of the `**options` that unpack it."""
    names = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD and "Unpack" in str(
            get_origin(parameter.annotation)
        ):
            names += get_type_hints(get_args(parameter.annotation)[0])
        elif name not in ("self", "cls") and not name.startswith("_"):
            names.append(name)
    return names


def described(docstring):
    """The names that head an entry of the sections Args and Attributes."""
    sections = re.findall(r"^(?:Args|Attributes):\n((?: .*\n?)+)", docstring, re.M)
    return set(
        re.findall(r"\w+", " ".join(re.findall(r"^ {4}([\w*][\w*, ]*):", "".join(sections), re.M)))
    )


def assert_documented(docstring, names, in_words=False):
    assert re.match(r"[A-Z].*\.(\n\n|$)", docstring), "Start with one whole sentence."
    mentioned = set(re.findall(r"`(\w+)`", docstring)) if in_words else set()
    assert set(names) <= described(docstring) | mentioned


def test_a_parameter_counts_only_where_it_is_described():
    docstring = "Do it.\n\nArgs:\n    a, *b: Two\n        c: no.\n\nReturns:\n    d: `e`."
    assert described(docstring) == {"a", "b"}
    with pytest.raises(AssertionError):
        assert_documented(docstring, ["a", "e"])


def test_every_exported_name_is_shown():
    packages = [stub.parent.name for stub in STUBS]
    shown = page("python").split()
    assert len(packages) >= 4
    for package in packages:
        assert not [n for n in import_module(package).__all__ if f"{package}.{n}" not in shown]


def test_every_method_is_shown_once():
    shown = re.findall(r"^### (\S+)$", page("methods"), re.M)
    assert sorted(shown) == sorted(method["name"] for method in list_installed("methods"))


def test_every_option_has_a_sentence_of_help():
    rows = re.findall(r"^\| (`.*?) \| (.*) \|$", page("commands"), re.M)
    assert len(rows) > 100
    assert not [option for option, meaning in rows if not re.match(r"\S.*\.$", meaning)]


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.slow] * (name in TRAINING)) for name in SHOWN],
)
def test_parameters_and_results_are_documented(name):
    value = resolve_name(name)
    docstring = inspect.cleandoc(value.__doc__)
    if inspect.isfunction(value):
        assert_documented(docstring, parameters(value), in_words=name in HOOKS)
        if name not in HOOKS and inspect.signature(value).return_annotation is not None:
            assert re.search(r"^(Returns|Yields):$", docstring, re.M)
    elif inspect.isclass(value):
        own = [base for base in value.__mro__ if base.__module__.startswith("bolt_")]
        inherited = "\n\n".join(inspect.cleandoc(base.__doc__ or "") for base in own)
        has_init = any("__init__" in vars(base) for base in own) and not issubclass(value, str)
        assert_documented(inherited, parameters(value) if has_init else [])
        for member in vars(value).keys() - SHOWN[name]:
            method = getattr(value, member)
            if (
                member[0] != "_"
                and inspect.isroutine(method)
                and callable(method)
                and method.__doc__
            ):
                assert_documented(inspect.getdoc(method), parameters(method), in_words=True)


@pytest.mark.slow
def test_the_entries_written_in_the_page_match_the_code():
    entries = re.findall(r"\{py:(\w+)\} ([\w.]+)(?:\((.*)\))?", page("python"))
    assert len(entries) >= 5
    for kind, name, signature in entries:
        if kind == "class":
            owner = resolve_name(name)
        elif kind == "method":
            assert ", ".join(parameters(getattr(owner, name))) == signature
        else:
            assert isinstance(getattr(owner, name), property)


def run_example(name):
    example = doctest.DocTestParser().get_doctest(resolve_name(name).__doc__, {}, name, None, 0)
    report = []
    results = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(
        example, out=report.append
    )
    assert results.attempted, f"{name} has no example."
    assert not results.failed, "".join(report)


@pytest.fixture(scope="module")
def examples_folder(tmp_path_factory):
    """The folder that the docstring of `bolt_workflow` describes."""
    with chdir(folder := tmp_path_factory.mktemp("examples")):
        runpy.run_path(str(ROOT / "examples/demo_files.py"))
        run_example(bolt_workflow.__name__)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [n for n in SHOWN if n not in [*FINE_TUNING, *HOOKS, "bolt_workflow"]]
)
def test_the_example_runs(name, examples_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples_folder, tmp_path / "copy"))
    # A server stops as soon as it has announced its address, and leaves the progress bars on.
    monkeypatch.setattr("bolt_workflow.web.hosting.run", lambda *_, **__: None)
    monkeypatch.setattr("bolt_core.progress.hide", lambda: None)
    run_example(name)
