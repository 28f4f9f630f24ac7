"""Describes each cluster for the person who has to judge it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from bolt_core.arrays import Ints
from bolt_core.errors import BoltError
from bolt_core.predictions import NONE
from bolt_core.registry import installed
from bolt_workflow import hookspecs
from bolt_workflow.discovery.sorting import Sorting
from bolt_workflow.discovery.survey import Evidence
from bolt_workflow.discovery.traffic import Traffic

_EXAMPLES = 3
_EXAMPLE_CHARACTERS = 500


@dataclass(frozen=True)
class Cluster:
    """A known class or a new cluster, as `clusters.csv` describes it.

    `novelty` is about 1 for a known class and above 2.5 for a new one; None without labels.
    The last three fields need an earlier batch. `growth` is its share of the rows, now over then.
    """

    cluster: int
    is_new: bool
    size: int
    name: str
    keywords: list[str]
    description: str
    nearest_known: str | None
    novelty: float | None
    typical: list[str]
    borderline: list[str]
    previous_size: int | None = None
    growth: float | None = None
    is_ignored: bool = False

    def kind_of(self, text: str) -> str:
        if text[:_EXAMPLE_CHARACTERS] in self.typical:
            return "typical"
        return "borderline" if text[:_EXAMPLE_CHARACTERS] in self.borderline else ""


def describe(
    sorting: Sorting, traffic: Traffic, classes: Sequence[str], known: Evidence | None
) -> list[Cluster]:
    """New clusters, best first, then the known classes that occur, largest first."""
    placed = sorting.cluster != NONE
    sizes = np.bincount(sorting.cluster[placed], traffic.counts[placed], minlength=sorting.count)
    ids = [*range(len(classes), sorting.count), *np.argsort(-sizes[: len(classes)], kind="stable")]
    ids = [int(id_) for id_ in ids if sizes[id_]]

    described = []
    for id_ in ids:
        rows = np.flatnonzero(sorting.cluster == id_)
        sampled = np.flatnonzero(sorting.cluster[traffic.sample] == id_)
        ranked = _most_typical_first(sampled, sorting, traffic) if len(sampled) else rows
        examples = traffic.examples(ranked, _EXAMPLE_CHARACTERS)
        is_new = id_ >= len(classes)
        nearest_known = None if is_new else classes[id_]
        if is_new and known is not None and len(sampled):
            nearest_known = classes[known.class_scores[sampled].mean(axis=0).argmax()]
        described.append(
            Cluster(
                cluster=id_,
                is_new=is_new,
                size=int(sizes[id_]),
                name=f"cluster {id_}" if is_new else classes[id_],
                keywords=[],
                description="",
                nearest_known=nearest_known,
                novelty=None if sorting.novelty is None else round(float(sorting.novelty[id_]), 2),
                typical=examples[:_EXAMPLES],
                borderline=examples[_EXAMPLES:][::-1][:_EXAMPLES],
            )
        )
    return described


def named_by_llm(
    clusters: list[Cluster], llm: str, settings: Mapping[str, object]
) -> list[Cluster]:
    """Ask the plugins for names and descriptions of the new clusters."""
    registry = installed()
    if not getattr(getattr(registry.manager.hook, "name_clusters", None), "spec", None):
        registry.manager.add_hookspecs(hookspecs)
    asked = [cluster for cluster in clusters if cluster.is_new]
    answers = registry.manager.hook.name_clusters(
        llm=llm, settings=settings, clusters=list(map(asdict, asked))
    )
    if answers is None:
        raise BoltError("--llm needs bolt-llm. In a BOLT checkout, run: pip install '.[llm]'")
    named = {
        cluster.cluster: replace(cluster, name=name or cluster.name, description=description)
        for cluster, (name, description) in zip(asked, answers, strict=True)
    }
    return [named.get(cluster.cluster, cluster) for cluster in clusters]


def _most_typical_first(sampled: Ints, sorting: Sorting, traffic: Traffic) -> Ints:
    """One text of each template, by closeness to the cluster's mean."""
    vectors = sorting.vectors[sampled]
    rows = traffic.sample[sampled[np.argsort(-vectors @ vectors.mean(axis=0), kind="stable")]]
    return rows[np.sort(np.unique(traffic.templates[rows], return_index=True)[1])]
