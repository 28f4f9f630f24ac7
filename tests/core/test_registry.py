from types import SimpleNamespace

import pytest

from bolt_core import BoltError, MethodSpec, MetricSpec, hookimpl
from bolt_core.registry import Registry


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


def test_a_target_is_imported_only_when_used():
    spec = Registry({"p": plugin("register_methods", method("lazy"))}).method("lazy")
    with pytest.raises(BoltError, match="absent_module"):
        spec.load()
