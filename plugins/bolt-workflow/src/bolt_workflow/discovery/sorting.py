"""Sorts traffic into known classes, new clusters, and neither."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bolt_core.arrays import Flags, Floats, Ints
from bolt_core.method import AnyMethod
from bolt_core.predictions import NONE, ClusterPrediction
from bolt_core.progress import progress
from bolt_encoders.neighbours import nearest, nearest_others
from bolt_encoders.vectors import unit
from bolt_gcd.centroid_method import CentroidMethod
from bolt_workflow.discovery.familiarity import Familiarity
from bolt_workflow.discovery.novelty import FAMILIAR, NEW_CLASS, find_pockets, novelty
from bolt_workflow.discovery.traffic import Traffic, blocks

_NEIGHBOURS, _VOTERS = 8, 3
# A text is noise when its nearest neighbours are this much less similar than a usual text's.
_NOISE_CLOSENESS = 0.6


@dataclass(frozen=True, eq=False)
class Sorting:
    """`cluster` has an id for each distinct text: known classes, then new clusters best first.

    `features` are those of the traffic's sample. `novelty` has one entry a cluster.
    """

    cluster: Ints
    count: int
    features: Floats
    novelty: Floats | None


@dataclass(frozen=True, eq=False)
class _Surroundings:
    """`neighbours` links the sample. `voters` ties every text to three sampled ones."""

    features: Floats
    neighbours: Ints
    voters: Ints
    is_noise: Flags
    is_lone_flood: Flags


def sort_traffic(
    traffic: Traffic,
    method: AnyMethod,
    known: Familiarity | None,
    n_known: int,
    *,
    min_size: int,
    trusts_count: bool,
) -> Sorting:
    """With `trusts_count`, the method's clusters stand; otherwise each must prove itself new."""
    stands_alone = traffic.is_flood
    around = _surroundings(traffic, method, traffic.template_sizes >= min_size)
    answer: ClusterPrediction = method.predict(traffic.texts_of(traffic.sample))
    groups = np.where(answer.known == NONE, answer.cluster, NONE)
    if not trusts_count:
        # Texts of one template go together.
        _, first, template = np.unique(
            traffic.templates[traffic.sample], return_index=True, return_inverse=True
        )
        groups = groups[first[template]]
        # A message that is repeated and like no other is a topic of its own.
        own = groups.max() + 1 + traffic.templates
        groups = np.where(around.is_lone_flood[traffic.sample], own[traffic.sample], groups)
    if known is None:
        every = np.where(around.is_noise, NONE, _majority(groups[around.voters]))
        cluster = _ranked(every, _sizes(every, traffic), traffic, min_size, 0)
        return Sorting(cluster, int(cluster.max()) + 1, around.features, None)

    surprises = np.maximum(known.doubt + known.gap[around.voters].mean(axis=1), 0) / 2
    # A repeated message is one row of the sample, so the gap around it says little.
    surprises[stands_alone] = np.maximum(surprises, known.doubt)[stands_alone]
    if not trusts_count:
        groups = _proven_new(groups, traffic, surprises, around, stands_alone)
    is_familiar = (surprises < FAMILIAR / (2 if trusts_count else 1)) & (known.label != NONE)
    every = np.where(around.is_noise | is_familiar, NONE, _majority(groups[around.voters]))
    sizes = _sizes(every, traffic)
    # Evidence grows with the root of the rows, as a mean's standard error shrinks.
    merit = (novelty(every, surprises, traffic.templates, stands_alone) - 1) * np.sqrt(sizes)
    cluster = _ranked(every, merit, traffic, min_size, n_known)
    cluster = np.where(cluster == NONE, known.label, cluster)
    count = max(int(cluster.max()) + 1, n_known)
    return Sorting(
        cluster,
        count,
        around.features,
        novelty(cluster, surprises, traffic.templates, stands_alone),
    )


def embedder(method: AnyMethod) -> Callable[[Sequence[str]], Floats]:
    return method.features if isinstance(method, CentroidMethod) else method.encoder.encode


def _surroundings(traffic: Traffic, method: AnyMethod, is_repeated: Flags) -> _Surroundings:
    embed = embedder(method)
    sample, total = traffic.sample, len(traffic.texts)
    features = unit(embed(traffic.texts_of(sample)))
    neighbours, similarities = nearest_others(features, _NEIGHBOURS)
    voters, closeness = np.empty((total, _VOTERS), dtype=np.int64), np.empty(total)
    voters[sample] = np.arange(len(sample))[:, None]
    closeness[sample] = similarities[:, :_VOTERS].mean(axis=1)
    with progress("Assigning", total - len(sample)) as advance:
        for rows in blocks(np.setdiff1d(np.arange(total), sample)):
            found, near = nearest(unit(embed(traffic.texts_of(rows))), features, _VOTERS)
            voters[rows] = found if len(sample) >= _VOTERS else found[:, :1]
            closeness[rows] = near.mean(axis=1)
            advance(len(rows))
    is_far = closeness < _NOISE_CLOSENESS * np.median(closeness[sample])
    return _Surroundings(features, neighbours, voters, is_far & ~is_repeated, is_far & is_repeated)


def _majority(votes: Ints) -> Ints:
    """The first of three votes, unless the other two agree."""
    return np.where(votes[:, 1] == votes[:, 2], votes[:, 1], votes[:, 0])


def _proven_new(
    groups: Ints, traffic: Traffic, surprises: Floats, around: _Surroundings, stands_alone: Flags
) -> Ints:
    """Drop the sample's clusters that are old business, and add the pockets that are not."""
    sample = traffic.sample
    surprises, is_noise = surprises[sample], around.is_noise[sample]

    def proven(candidates: Ints) -> Ints:
        candidates = np.where(is_noise, NONE, candidates)
        scores = novelty(candidates, surprises, traffic.templates[sample], stands_alone[sample])
        return np.where(np.isin(candidates, np.flatnonzero(scores > NEW_CLASS)), candidates, NONE)

    groups = proven(groups)
    is_free = (groups == NONE) & ~is_noise
    pockets = proven(find_pockets(around.neighbours, surprises, is_free, stands_alone[sample]))
    return np.where(pockets == NONE, groups, pockets + groups.max() + 1)


def _sizes(groups: Ints, traffic: Traffic) -> Floats:
    return np.bincount(groups[groups != NONE], traffic.counts[groups != NONE])  # type: ignore[return-value]


def _ranked(groups: Ints, merit: Floats, traffic: Traffic, min_size: int, first_id: int) -> Ints:
    """Number the groups that are large enough, best first."""
    order = np.argsort(-merit, kind="stable")
    order = order[_sizes(groups, traffic)[order] >= min_size]
    ids = np.full(len(merit) + 1, NONE)
    ids[order] = first_id + np.arange(len(order))
    return ids[groups]
