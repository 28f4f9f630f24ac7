from types import SimpleNamespace

import pytest

from bolt_core import BoltError, DatasetSpec, MethodSpec, MetricSpec, PresetSpec, hookimpl
from bolt_core.benchmark import grid
from bolt_core.registry import Registry, installed


def plugin(hook, *specs):
    return SimpleNamespace(**{hook: hookimpl(lambda: specs)})


def method(name):
    return MethodSpec(name=name, task="ostc", summary="", target="absent_module:Method")


def test_two_plugins_claiming_a_name_are_both_named():
    both = {name: plugin("register_methods", method("same")) for name in ("first", "second")}
    with pytest.raises(BoltError, match="first and second both register the method 'same'"):
        Registry(both).methods()


def test_metrics_are_named_per_task():
    specs = [MetricSpec(name="acc", task=task, summary="", target=len) for task in ("ostc", "gcd")]
    assert Registry({"p": plugin("register_metrics", *specs)}).metrics("gcd") == specs[1:]


def test_a_faulty_plugin_is_named_and_the_rest_work(caplog):
    faulty = SimpleNamespace(register_methods=hookimpl(lambda: 1 / 0))
    registry = Registry({"faulty": faulty, "sound": plugin("register_methods", method("mine"))})
    assert [spec.name for spec in registry.methods()] == ["mine"]
    assert caplog.messages == ["Plugin faulty failed to load: division by zero"]


def test_another_hook_api_is_refused():
    with pytest.raises(BoltError, match="needs hook API 99"):
        Registry({"future": SimpleNamespace(BOLT_HOOK_API=99)})


def test_a_method_of_an_absent_plugin_says_what_to_install():
    with pytest.raises(BoltError, match=r"needs bolt-ostc.*pip install '\.\[ostc\]'"):
        Registry({}).method("ostc-fast")
    with pytest.raises(BoltError, match="No task is installed"):
        Registry({}).default_methods()


def test_a_plugin_marks_the_default_dataset():
    specs = [DatasetSpec(name=n, summary="", target=len, default=n == "b") for n in "ab"]
    assert Registry({"p": plugin("register_datasets", *specs)}).default_dataset() == "b"
    with pytest.raises(BoltError, match=r"pip install '\.\[datasets\]'"):
        Registry({}).default_dataset()


@pytest.mark.parametrize("kind", ["method", "dataset", "encoder", "preset", "command"])
def test_the_advice_for_each_bundled_name_is_the_plugin_that_registers_it(kind):
    hooks = getattr(installed().manager.hook, f"register_{kind}s").get_hookimpls()
    owners = {spec.name: hook.plugin_name for hook in hooks for spec in hook.function()}
    assert owners
    for name, owner in owners.items():
        assert f"needs {owner}," in str(Registry({}).missing(kind, name, []))


def test_a_plugin_ships_a_preset(tmp_path, monkeypatch):
    (tmp_path / "mine.toml").write_text("kcr = 0.25")
    (tmp_path / "more.toml").write_text('extends = "mine"')
    registry = Registry({"p": plugin("register_presets", PresetSpec(tmp_path / "mine.toml"))})
    monkeypatch.setattr(grid, "installed", lambda: registry)
    for source in ("mine", tmp_path / "more.toml"):
        assert grid.read_grids(source, {})[0]["kcr"] == 0.25
    with pytest.raises(BoltError, match="preset 'bolt-gcd' needs bolt-gcd"):
        grid.read_grids("bolt-gcd", {})


def test_a_target_is_imported_only_when_used():
    spec = Registry({"p": plugin("register_methods", method("lazy"))}).method("lazy")
    with pytest.raises(BoltError, match="absent_module"):
        spec.load()
