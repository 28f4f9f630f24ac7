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
from bolt_workflow.discovery.traffic import Traffic

_EXAMPLES = 3
_EXAMPLE_CHARACTERS = 500


@dataclass(frozen=True)
class Cluster:
    """A known class or a new cluster, as a row of `clusters.csv` describes it.

    Attributes:
        cluster: Its id.
        is_new: Whether it is a new cluster, and not a known class.
        size: How many rows it has.
        name: The class's name, or a phrase from the cluster's texts.
        keywords: The phrases that most set it apart from the other clusters.
        description: What a language model said of it, if one was asked.
        nearest_known: The known class that it most resembles.
        novelty: Its size, divided by the number of rows that the known classes would put there. It
            needs labelled examples, and a method that tests its clusters, as `gcd-open` does.
        evidence: Those two numbers in words, as in "118 messages, where about 9 would be expected".
        typical, borderline: Up to three texts from its centre, and three from its edge.
        previous_size: Its size when an earlier discovery last saw it.
        growth: Its share of the rows now, divided by its share then.
        is_ignored: Whether it was ignored in an earlier review.

    Example:
        >>> from bolt_workflow import discover
        >>> cluster = discover("inbox.csv", classes=12, encoder="tfidf").clusters[0]
        >>> cluster.is_new, len(cluster.typical)
        (True, 3)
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
    evidence: str = ""

    def kind_of(self, text: str) -> str:
        if text[:_EXAMPLE_CHARACTERS] in self.typical:
            return "typical"
        return "borderline" if text[:_EXAMPLE_CHARACTERS] in self.borderline else ""


def describe(sorting: Sorting, traffic: Traffic, classes: Sequence[str]) -> list[Cluster]:
    """New clusters, best first, then the known classes that occur, largest first."""
    ids = np.setdiff1d(sorting.cluster, NONE).tolist()
    found = [described(id_, sorting.cluster, sorting, traffic, classes) for id_ in ids]
    known = [
        replace(c, is_new=False, name=classes[c.cluster], nearest_known=classes[c.cluster])
        for c in found
        if c.cluster < len(classes)
    ]
    return found[len(known) :] + sorted(known, key=lambda cluster: -cluster.size)


def described(
    id_: int, of_text: Ints, sorting: Sorting, traffic: Traffic, classes: Sequence[str]
) -> Cluster:
    """The texts that have this id in `of_text`, as a new cluster that has no name yet."""
    rows, sampled = np.flatnonzero(of_text == id_), np.flatnonzero(of_text[traffic.sample] == id_)
    ranked = _most_typical_first(sampled, sorting, traffic) if len(sampled) else rows
    examples = traffic.examples(
        np.r_[ranked[:_EXAMPLES], ranked[_EXAMPLES:][::-1][:_EXAMPLES]], _EXAMPLE_CHARACTERS
    )
    size, expected = int(traffic.counts[rows].sum()), sorting.expected.get(id_)
    has_nearest = len(classes) and len(sampled)
    return Cluster(
        cluster=id_,
        is_new=True,
        size=size,
        name=f"cluster {id_}",
        keywords=[],
        description="",
        nearest_known=classes[sorting.nearest_class(sorting.vectors[sampled])]
        if has_nearest
        else None,
        novelty=None if expected is None else round(size / expected, 2),
        typical=examples[:_EXAMPLES],
        borderline=examples[_EXAMPLES:],
        evidence="" if expected is None else _evidence(size, expected),
    )


def _evidence(size: int, expected: float) -> str:
    return f"{size:,} messages, where about {max(round(expected), 1):,} would be expected"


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
