"""Follows clusters from one discovery to the next.

With `--previous`, clusters are matched to earlier ones by the mean vector of up to 30 texts each.

- A cluster that was seen before keeps its id and the name that you gave it, even after some
  discoveries without it. A promoted cluster keeps its id as a known class. Other clusters get ids
  that were never used.
- An ignored cluster stays ignored, until its share of the rows is three times what it was when you
  ignored it.
- Accepts, merges and changes to single texts do not carry over, because nobody has seen the new
  rows.
- Both the halves of a cluster that you split and the whole are remembered, and a new cluster
  follows the one that it is most like.
- Clusters that you merged count together in `previous_size` and `growth`.
"""

import logging
from collections import defaultdict
from dataclasses import dataclass, replace
from os import PathLike
from typing import Self

import numpy as np

from bolt_core.arrays import Floats
from bolt_encoders.vectors import class_means, unit
from bolt_workflow.discovery.clusters import Cluster
from bolt_workflow.discovery.decisions import Decisions
from bolt_workflow.discovery.merge_targets import Target
from bolt_workflow.discovery.naming import Embed
from bolt_workflow.discovery.sorting import Sorting
from bolt_workflow.discovery.stored import StoredDiscovery, Topic
from bolt_workflow.discovery.traffic import Traffic

_TEXTS_A_TOPIC, _CHARACTERS = 30, 500
_SAME_TOPIC = 0.8
_GROWTH_THAT_ENDS_IGNORING = 3

logger = logging.getLogger("bolt")


def topics_of(
    clusters: list[Cluster], sorting: Sorting, traffic: Traffic, rows: int
) -> list[Topic]:
    def texts(cluster: Cluster) -> list[str]:
        # Sampled texts, whose features are at hand, unless the cluster has none.
        is_member = sorting.cluster == cluster.cluster
        sampled = traffic.sample[is_member[traffic.sample]]
        members = (sampled if len(sampled) else np.flatnonzero(is_member))[:_TEXTS_A_TOPIC]
        return traffic.examples(members, _CHARACTERS) if cluster.is_new else []

    return [
        Topic(c.cluster, c.name, c.is_new, False, c.size, c.size / rows, texts(c)) for c in clusters
    ]


@dataclass(frozen=True)
class History:
    """The topics of every earlier batch, as their reviewers named them.

    Topics that the last review made one class, or merged, have the same entry in `groups`.
    """

    topics: list[Topic]
    groups: dict[int, Target]

    @classmethod
    def open(cls, folder: str | PathLike[str]) -> Self:
        stored = StoredDiscovery.open(folder)
        decisions = Decisions(stored)
        topics = [
            replace(topic, name=verdict.name, is_ignored=decisions.is_ignored(topic.cluster))
            if (verdict := decisions.verdicts.get(topic.cluster))
            else topic
            for topic in [*stored.topics, *_halves(stored, decisions)]
        ]
        return cls(topics, {topic.cluster: _group(topic, decisions) for topic in topics})

    def continued(
        self, clusters: list[Cluster], topics: list[Topic], embed: Embed
    ) -> tuple[list[Cluster], list[Topic]]:
        """`clusters` under their lasting ids, in order, and all topics, absent ones included."""
        earlier = self._matches(topics, embed)
        before: dict[Target, list[Topic]] = defaultdict(list)
        for topic in self.topics:
            before[self.groups[topic.cluster]].append(topic)
        shares: dict[Target, float] = defaultdict(float)
        for topic in topics:
            if old := earlier.get(topic.cluster):
                shares[self.groups[old.cluster]] += topic.share

        next_id = max((topic.cluster for topic in self.topics), default=-1) + 1
        renumbered, remembered = [], {topic.cluster: topic for topic in self.topics}
        for cluster, topic in zip(clusters, topics, strict=True):
            if old := earlier.get(cluster.cluster):
                group = self.groups[old.cluster]
                cluster = _following(cluster, old, before[group], shares[group])
                if cluster.is_ignored:
                    # Slow growth then adds up from batch to batch.
                    topic = replace(topic, size=old.size, share=old.share)
            else:
                cluster, next_id = replace(cluster, cluster=next_id), next_id + 1
            renumbered.append(cluster)
            remembered[cluster.cluster] = replace(
                topic, cluster=cluster.cluster, name=cluster.name, is_ignored=cluster.is_ignored
            )
        return renumbered, list(remembered.values())

    def _matches(self, topics: list[Topic], embed: Embed) -> dict[int, Topic]:
        """Known classes go by name, so a promoted cluster keeps its id. Others go by likeness."""
        new_first = sorted(self.topics, key=lambda topic: (not topic.is_new, topic.size))
        by_name = {topic.name: topic for topic in new_first}
        matches = {t.cluster: by_name[t.name] for t in topics if not t.is_new and t.name in by_name}
        taken = {topic.cluster for topic in matches.values()}
        now = [topic for topic in topics if topic.is_new]
        before = [topic for topic in self.topics if topic.is_new and topic.cluster not in taken]
        if not now or not before:
            return matches
        likeness = _signatures(now, embed) @ _signatures(before, embed).T
        pairs = np.argwhere(likeness >= _SAME_TOPIC)
        for row, column in sorted(pairs.tolist(), key=lambda pair: -likeness[*pair]):
            if now[row].cluster not in matches and before[column].cluster not in taken:
                matches[now[row].cluster] = before[column]
                taken.add(before[column].cluster)
        return matches


def _halves(stored: StoredDiscovery, decisions: Decisions) -> list[Topic]:
    """The halves that the review split off. The whole stays a topic, since it may come again."""
    texts: dict[int | None, list[str]] = {
        id_: [] for id_ in decisions.shown if id_ not in stored.candidates
    }
    for placed in stored.placed() if texts else ():
        texts.get(decisions.cluster_of(placed), []).append(placed.text[:_CHARACTERS])
    rows = sum(stored.rows.values())
    return [
        Topic(id_, half.name, True, False, half.size, half.size / rows, texts[id_][:_TEXTS_A_TOPIC])
        for id_, half in decisions.clusters.items()
        if texts.get(id_) and decisions.verdicts[id_].decision != "split"
    ]


def _group(topic: Topic, decisions: Decisions) -> Target:
    """The class that a topic's rows went to, or else the cluster in which its merges end."""
    if not topic.is_new:
        return topic.name
    if topic.cluster not in decisions.verdicts:
        return topic.cluster
    return decisions.label(topic.cluster) or decisions.merges_end(topic.cluster)


def _following(cluster: Cluster, old: Topic, group: list[Topic], share: float) -> Cluster:
    """A cluster as the sequel to `old`, which was one of a `group` that now has this `share`."""
    growth = round(share / sum(topic.share for topic in group), 2)
    was_ignored = old.is_ignored and cluster.is_new
    if was_ignored and growth >= _GROWTH_THAT_ENDS_IGNORING:
        logger.warning(
            "Cluster %d was ignored, and is shown again: its share is now %g times as large.",
            *(old.cluster, growth),
        )
    return replace(
        cluster,
        cluster=old.cluster,
        name=old.name,
        previous_size=sum(topic.size for topic in group),
        growth=growth,
        is_ignored=was_ignored and growth < _GROWTH_THAT_ENDS_IGNORING,
    )


def _signatures(topics: list[Topic], embed: Embed) -> Floats:
    """Mean vectors, scaled so that two samples of one topic have a product of 1 at any size."""
    sizes = np.array([len(topic.texts) for topic in topics])
    vectors = unit(embed([text for topic in topics for text in topic.texts]))
    means = class_means(vectors, np.repeat(np.arange(len(topics)), sizes), len(topics))
    squared = (means**2).sum(axis=1)
    between_members = np.where(sizes > 1, (sizes * squared - 1) / np.maximum(sizes - 1, 1), 1)
    signatures: Floats = means / np.sqrt(np.maximum(between_members, squared / 2))[:, None]
    return signatures
