"""Puts every text of the traffic where the method says, and numbers the new clusters."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_core.method import GcdMethod
from bolt_core.predictions import NONE, ClusterPrediction
from bolt_core.progress import progress
from bolt_core.training_set import Labelled
from bolt_encoders.neighbours import nearest
from bolt_encoders.vectors import class_means, rank_within, unit
from bolt_workflow.discovery.shortcut import Shortcut
from bolt_workflow.discovery.traffic import Traffic
from bolt_workflow.discovery.tree import Tree
from bolt_workflow.shared_features import SharedFeatures

_TEXTS_A_BLOCK = 8192
_LEAST_FOR_A_STUDENT = 50_000
_ROWS_FOR_A_CENTRE = 50


@dataclass(frozen=True, eq=False)
class Sorting:
    """The `cluster` of each distinct text, its `branch` of it, and the cluster that it is `near`.

    Known classes have the first ids, and new clusters follow, best first. `vectors` are those of
    the traffic's sample, and `class_centres` lie among them. `expected` has, for a new cluster
    with evidence, how many of its rows the known classes would account for.
    """

    cluster: Ints
    branch: Ints
    near: Ints
    vectors: Floats
    class_centres: Floats
    expected: dict[int, float]

    def renumbered(self, ids: dict[int, int]) -> Self:
        """The same sorting under other ids. A cluster that gets none is left unassigned."""
        table = np.full(max(self.cluster.max(), self.near.max()) + 2, NONE)
        for old in ids.keys() & range(len(table) - 1):
            table[old] = ids[old]
        expected = {ids[old]: rows for old, rows in self.expected.items() if old in ids}
        return replace(self, cluster=table[self.cluster], near=table[self.near], expected=expected)

    def nearest_class(self, vectors: Floats) -> int:
        return int(nearest(vectors.mean(axis=0, keepdims=True), self.class_centres, 1)[0][0, 0])


def sort_traffic(
    traffic: Traffic,
    labelled: Labelled,
    shared: SharedFeatures,
    method: GcdMethod[Any],
    min_size: int,
) -> Sorting:
    """Ask the fitted method about every text, a block at a time."""
    n_known = int(labelled.labels.max(initial=NONE)) + 1
    cluster, branch, near = np.empty((3, len(traffic.texts)), dtype=np.int64)

    def ask(rows: Ints) -> tuple[Ints, Floats]:
        texts = traffic.texts_of(rows)
        block = shared.for_texts(texts)
        answer: ClusterPrediction = block.predict(method, texts)
        is_new = (answer.known == NONE) & (answer.cluster != NONE)
        return np.where(is_new, n_known + answer.cluster, answer.known), unit(
            block.embed(method, texts)
        )

    def place(rows: Ints, ids: Ints, embedded: Floats) -> None:
        cluster[rows] = ids
        branch[rows], near[rows] = tree.branches(embedded, ids), tree.near(embedded, ids)

    ids, vectors = ask(traffic.sample)
    tree = Tree.of(vectors, ids, set(ids[ids >= n_known]))
    place(traffic.sample, ids, vectors)
    others, shortcut = np.setdiff1d(np.arange(len(cluster)), traffic.sample), None
    # An encoder that learns from the texts is about as quick as a student.
    if len(others) > _LEAST_FOR_A_STUDENT and not method.encoder.learns:
        shortcut = Shortcut.learn(traffic.texts_of(traffic.sample), ids, vectors)
    with progress("Assigning", len(others)) as advance:
        for start in range(0, len(others), _TEXTS_A_BLOCK):
            rows = rest = others[start : start + _TEXTS_A_BLOCK]
            if shortcut:
                is_sure, ids, rough = shortcut(traffic.texts_of(rows))
                place(rows[is_sure], ids, rough)
                rest = rows[~is_sure]
            if len(rest):
                place(rest, *ask(rest))
            advance(len(rows))
    given = dict(zip(labelled.texts, labelled.labels, strict=True))
    for row, text in enumerate(traffic.texts):
        if text in given:
            cluster[row], near[row] = given[text], NONE

    few = labelled.take(np.flatnonzero(rank_within(labelled.labels) < _ROWS_FOR_A_CENTRE))
    of_classes = unit(shared.embed(method, few.texts)) if n_known else vectors[:0]
    sizes = np.bincount(cluster + 1, traffic.counts)[1:]
    new = [id_ for id_ in range(n_known, len(sizes)) if sizes[id_] >= min_size]
    shares = {n_known + id_: share for id_, share in method.expected_shares().items()}
    # Evidence grows with the root of the rows, as a mean's standard error shrinks.
    new.sort(key=lambda id_: np.sqrt(sizes[id_]) * (shares.get(id_, 0) - 1))
    expected = {id_: shares[id_] * sizes[id_] for id_ in new if id_ in shares}
    centres = unit(class_means(of_classes, few.labels, n_known))
    sorting = Sorting(cluster, branch, near, vectors, centres, expected)
    return sorting.renumbered({old: id_ for id_, old in enumerate([*range(n_known), *new])})
