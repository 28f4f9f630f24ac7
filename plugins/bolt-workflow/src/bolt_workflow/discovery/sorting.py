"""Sorts traffic into known classes, new clusters, and neither."""

from dataclasses import dataclass

import numpy as np

from bolt_core.arrays import Flags, Floats, Ints
from bolt_core.method import AnyMethod
from bolt_core.predictions import NONE, ClusterPrediction
from bolt_core.progress import progress
from bolt_encoders.neighbours import nearest, nearest_others
from bolt_encoders.vectors import unit
from bolt_gcd.centroid_method import CentroidMethod
from bolt_workflow.discovery import novelty as new
from bolt_workflow.discovery.traffic import Traffic

_NEIGHBOURS = 8
_TEXTS_A_BLOCK = 8192
# A text is noise when its nearest neighbours are this much farther off than a usual text's.
_NOISE_CLOSENESS = 0.6
_NOISE_NEIGHBOURS = 3


@dataclass(frozen=True, eq=False)
class Familiarity:
    """What a classifier of the known classes makes of each text. `label` is `NONE` if rejected."""

    label: Ints
    surprise: Floats
    class_scores_of_sample: Floats


@dataclass(frozen=True, eq=False)
class Sorting:
    """`cluster` has an id for each distinct text: known classes, then new clusters best first.

    `features` are those of the traffic's sample. `novelty` has one entry a cluster.
    """

    cluster: Ints
    count: int
    features: Floats
    novelty: Floats | None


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
    sample = traffic.sample
    features = _features(method, traffic.texts_of(sample))
    answer: ClusterPrediction = method.predict(traffic.texts_of(sample))
    neighbours, similarities = nearest_others(features, _NEIGHBOURS)
    stands_alone = traffic.template_sizes >= min_size

    closeness = np.ones(len(traffic.texts))
    if similarities.shape[1] >= _NOISE_NEIGHBOURS:
        closeness[sample] = similarities[:, :_NOISE_NEIGHBOURS].mean(axis=1)
    noise_below = _NOISE_CLOSENESS * np.median(closeness[sample])

    groups = np.where(answer.known == NONE, answer.cluster, NONE)
    if known is not None and not trusts_count:
        is_noise = (closeness < noise_below) & ~stands_alone
        groups = _proven_new(
            groups, traffic, known, neighbours, is_noise[sample], stands_alone[sample]
        )

    every = np.full(len(traffic.texts), NONE)
    every[sample] = groups
    rest = np.setdiff1d(np.arange(len(traffic.texts)), sample)
    with progress("Assigning", len(rest)) as advance:
        for rows in np.array_split(rest, -(-len(rest) // _TEXTS_A_BLOCK)) if len(rest) else ():
            found, near = nearest(
                _features(method, traffic.texts_of(rows)), features, _NOISE_NEIGHBOURS
            )
            votes = np.sort(groups[found], axis=1)
            # Of three sorted votes the middle one is the majority's, where there is a majority.
            is_split = (np.diff(votes, axis=1) != 0).all(axis=1)
            every[rows] = np.where(is_split, groups[found[:, 0]], votes[:, votes.shape[1] // 2])
            closeness[rows] = near.mean(axis=1)
            advance(len(rows))

    every[(closeness < noise_below) & ~stands_alone] = NONE
    if known is not None:
        every[(known.surprise < new.FAMILIAR) & (known.label != NONE)] = NONE
    return _numbered(every, traffic, features, known, n_known, min_size)


def _features(method: AnyMethod, texts: list[str]) -> Floats:
    has_own = isinstance(method, CentroidMethod)
    return unit(method.features(texts) if has_own else method.encoder.encode(texts))  # type: ignore[attr-defined]


def _proven_new(
    groups: Ints,
    traffic: Traffic,
    known: Familiarity,
    neighbours: Ints,
    is_noise: Flags,
    stands_alone: Flags,
) -> Ints:
    """Drop the clusters that are old business, and add the pockets that are not."""
    surprises, templates = known.surprise[traffic.sample], traffic.templates[traffic.sample]

    def proven(candidates: Ints) -> Ints:
        candidates = np.where(is_noise, NONE, candidates)
        is_new = new.novelty(candidates, surprises, templates, candidates.max() + 2) > new.NEW_CLASS
        return np.where(is_new[candidates], candidates, NONE)

    groups = proven(groups)
    pockets = proven(
        new.find_pockets(neighbours, surprises, (groups == NONE) & ~is_noise, stands_alone)
    )
    return np.where(pockets == NONE, groups, pockets + groups.max() + 1)


def _numbered(
    groups: Ints,
    traffic: Traffic,
    features: Floats,
    known: Familiarity | None,
    n_known: int,
    min_size: int,
) -> Sorting:
    count = groups.max() + 1
    placed = groups != NONE
    sizes = np.bincount(groups[placed], traffic.counts[placed], minlength=count)
    merit = sizes
    if known is not None:
        # Evidence grows with the root of the rows, as a mean's standard error shrinks.
        merit = (new.novelty(groups, known.surprise, traffic.templates, count) - 1) * np.sqrt(sizes)
    ranked = [group for group in np.argsort(-merit, kind="stable") if sizes[group] >= min_size]
    ids = np.full(count + 1, NONE)
    ids[ranked] = n_known + np.arange(len(ranked))
    cluster, total = ids[groups], n_known + len(ranked)
    if known is None:
        return Sorting(cluster, total, features, None)
    cluster = np.where(cluster == NONE, known.label, cluster)
    return Sorting(
        cluster, total, features, new.novelty(cluster, known.surprise, traffic.templates, total)
    )
