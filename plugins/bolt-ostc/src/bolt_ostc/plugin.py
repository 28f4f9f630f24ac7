"""What this plugin registers."""

from collections.abc import Iterator
from pathlib import Path

from bolt_core import Access, MethodSpec, MetricSpec, PresetSpec, hookimpl
from bolt_core.specs import Output
from bolt_ostc.options import FastSettings, SeededSettings, SemiSettings, TunedSettings
from bolt_ostc.published.specs import PUBLISHED

_METRICS: dict[str, tuple[str, set[Output], str]] = {
    "acc": (
        "accuracy",
        {"class", "decision"},
        "The share of answers that are right, unknown included.",
    ),
    "f1": (
        "macro_f1",
        {"class", "decision"},
        "The mean F1 of the known classes and unknown (macro-F1).",
    ),
    "k-f1": ("known_f1", {"class", "decision"}, "The mean F1 of the known classes alone."),
    "n-f1": (
        "unknown_f1",
        {"decision"},
        "The F1 of unknown, which is high if unknown texts alone are rejected.",
    ),
    "mcc": (
        "matthews",
        {"decision"},
        "The Matthews correlation of being unknown with being rejected.",
    ),
    "auroc": (
        "auroc",
        {"score"},
        "The chance that an unknown text scores higher than a known one.",
    ),
    "aupr": ("aupr", {"score"}, "The average precision with which the score finds unknown texts."),
    "fpr90": (
        "fpr90",
        {"score"},
        "The share of known texts rejected when 90% of unknown ones are.",
    ),
    "fpr95": (
        "fpr95",
        {"score"},
        "The share of known texts rejected when 95% of unknown ones are.",
    ),
}


@hookimpl
def register_methods() -> Iterator[MethodSpec]:
    yield MethodSpec(
        name="ostc-fast",
        task="ostc",
        summary="Kernel ridge regression on embeddings and n-grams. Trains no encoder.",
        target="bolt_ostc.fast:OstcFast",
        settings=FastSettings,
        default=True,
    )
    yield MethodSpec(
        name="ostc-semi",
        task="ostc",
        summary="ostc-fast, which also learns from unlabelled text what unknown looks like.",
        target="bolt_ostc.semi:OstcSemi",
        settings=SemiSettings,
        access=frozenset({Access.UNLABELLED}),
    )
    yield MethodSpec(
        name="ostc-seeded",
        task="ostc",
        summary="Self-training on unlabelled text, from class names or a few examples.",
        target="bolt_ostc.seeded:OstcSeeded",
        settings=SeededSettings,
        access=frozenset({Access.UNLABELLED, Access.LABEL_NAMES}),
    )
    yield MethodSpec(
        name="ostc-tuned",
        task="ostc",
        summary="ostc-fast, with further vectors from an encoder tuned to the classes.",
        target="bolt_ostc.tuned:OstcTuned",
        settings=TunedSettings,
    )
    yield MethodSpec(
        name="ostc-student",
        task="ostc",
        summary="A student of ostc-semi that runs no encoder. `bolt distill` takes any teacher.",
        target="bolt_ostc.student:OstcStudent",
        settings=SemiSettings,
        access=frozenset({Access.UNLABELLED}),
    )
    yield from PUBLISHED


@hookimpl
def register_metrics() -> Iterator[MetricSpec]:
    for name, (function, needs, summary) in _METRICS.items():
        yield MetricSpec(
            name=name,
            task="ostc",
            summary=summary,
            target=f"bolt_ostc.metrics:{function}",
            needs=frozenset(needs),
            higher_is_better=not name.startswith("fpr"),
        )


@hookimpl
def register_presets() -> Iterator[PresetSpec]:
    return map(PresetSpec, Path(__file__).parent.glob("presets/*.toml"))
