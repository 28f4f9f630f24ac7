"""The halves of each new cluster, and theirs, described and named as clusters are."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bolt_core.arrays import Ints
from bolt_workflow.discovery.clusters import Cluster, described
from bolt_workflow.discovery.naming import Embed, named
from bolt_workflow.discovery.sorting import Sorting
from bolt_workflow.discovery.traffic import Traffic
from bolt_workflow.discovery.tree import DEPTH

# Few parts are ever looked at, so less goes into their names.
_EFFORT = 0.2


@dataclass(frozen=True, eq=False)
class Parts:
    """The `halves` of a cluster or part, by its id, and the smallest part `of_text`."""

    halves: dict[int, list[Cluster]]
    of_text: Ints

    @classmethod
    def of(
        cls,
        clusters: Sequence[Cluster],
        sorting: Sorting,
        traffic: Traffic,
        classes: Sequence[str],
        embed: Embed,
        taken: Iterable[tuple[int, str]],
    ) -> Self:
        """Number and name the parts apart from the `taken` ids and names."""
        names = dict(taken)
        halves: dict[int, list[Cluster]] = defaultdict(list)
        of_text, depths = sorting.cluster.copy(), np.log2(sorting.branch).astype(np.int64)
        is_new = np.isin(of_text, [cluster.cluster for cluster in clusters if cluster.is_new])
        for level in range(1, DEPTH + 1):
            rows = np.flatnonzero(is_new & (depths >= level))
            sides = (sorting.branch[rows] >> (depths[rows] - level)) % 2
            keys, positions = np.unique(2 * of_text[rows] + sides, return_inverse=True)
            ids = max(names, default=0) + 1 + np.arange(len(keys))
            of_text[rows] = ids[positions]
            parts = [described(id_, of_text, sorting, traffic, classes) for id_ in ids.tolist()]
            used = [*classes, *names.values()]
            parts = named(parts, of_text, traffic, sorting.vectors, embed, used, _EFFORT)
            for key, part in zip(keys.tolist(), parts, strict=True):
                halves[key // 2].append(part)
                names[part.cluster] = part.name
        by_size = {id_: sorted(two, key=lambda part: -part.size) for id_, two in halves.items()}
        return cls(by_size, of_text)
