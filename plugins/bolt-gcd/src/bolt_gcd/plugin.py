"""What this plugin registers."""

from collections.abc import Iterator
from pathlib import Path

from bolt_core import Access, MethodSpec, MetricSpec, PresetSpec, hookimpl
from bolt_gcd.options import FastSettings, KMeansSettings, OpenSettings, TunedSettings
from bolt_gcd.published.specs import ACCESS, PUBLISHED

_METRICS = {
    "acc": ("accuracy", "The share of texts in the cluster that is matched to their class."),
    "k-acc": ("known_accuracy", "The acc among the texts of known classes."),
    "n-acc": ("new_accuracy", "The acc among the texts of new classes."),
    "k-acc-macro": ("known_accuracy_macro", "The k-acc, with every class weighing the same."),
    "n-acc-macro": ("new_accuracy_macro", "The n-acc, with every class weighing the same."),
    "h-score": ("h_score", "The harmonic mean of k-acc and n-acc."),
    "ari": (
        "adjusted_rand_index",
        "The adjusted Rand index: agreement on which pairs go together.",
    ),
    "nmi": (
        "normalised_mutual_information",
        "The normalised mutual information of clusters and classes.",
    ),
}


@hookimpl
def register_methods() -> Iterator[MethodSpec]:
    yield MethodSpec(
        name="gcd-fast",
        task="gcd",
        summary="Semi-supervised clustering that learns its metric as it goes. Trains no encoder.",
        target="bolt_gcd.fast:GcdFast",
        settings=FastSettings,
        access=ACCESS,
        default=True,
    )
    yield MethodSpec(
        name="gcd-open",
        task="gcd",
        summary="Finds the new classes that there is evidence for. `bolt discover` runs it.",
        target="bolt_gcd.open:GcdOpen",
        settings=OpenSettings,
        access=frozenset({Access.UNLABELLED}),
    )
    yield MethodSpec(
        name="gcd-tuned",
        task="gcd",
        summary="gcd-fast, with further vectors from an encoder tuned to labels and neighbours.",
        target="bolt_gcd.tuned:GcdTuned",
        settings=TunedSettings,
        encoder="auto-large",
        access=ACCESS,
    )
    yield MethodSpec(
        name="kmeans",
        task="gcd",
        summary="Plain k-means on the encoder's vectors, as a baseline.",
        target="bolt_gcd.kmeans:PlainKMeans",
        settings=KMeansSettings,
        access=ACCESS,
    )
    yield from PUBLISHED


@hookimpl
def register_metrics() -> Iterator[MetricSpec]:
    for name, (function, summary) in _METRICS.items():
        yield MetricSpec(
            name=name, task="gcd", summary=summary, target=f"bolt_gcd.metrics:{function}"
        )


@hookimpl
def register_presets() -> Iterator[PresetSpec]:
    return map(PresetSpec, Path(__file__).parent.glob("presets/*.toml"))
