"""Sorts traffic into known classes, new clusters, and neither."""

from dataclasses import dataclass

import numpy as np

from bolt_core.arrays import Flags, Floats, Ints
from bolt_core.predictions import NONE, ClusterPrediction
from bolt_workflow.discovery.novelty import KNOWN_BELOW, NEW_ABOVE, novelty, small_clusters
from bolt_workflow.discovery.survey import Survey
from bolt_workflow.discovery.traffic import Traffic

# A text is noise when its nearest neighbours are this much less similar than a usual text's.
_NOISE_CLOSENESS = 0.6


@dataclass(frozen=True, eq=False)
class Sorting:
    """The cluster id of each distinct text: known classes, then new clusters best first.

    `vectors` are those of the traffic's sample. `novelty` has one entry a cluster.
    """

    cluster: Ints
    count: int
    vectors: Floats
    novelty: Floats | None


def sort_traffic(
    traffic: Traffic,
    survey: Survey,
    answer: ClusterPrediction,
    n_known: int,
    *,
    min_size: int,
    trusts_count: bool,
) -> Sorting:
    """Sort every text, from the method's `answer` for the sample.

    With `trusts_count`, every cluster is reported. Otherwise only those with evidence of being new.
    """
    is_repeated, known = traffic.is_repeated, survey.evidence
    is_far = survey.closeness < _NOISE_CLOSENESS * np.median(survey.closeness[traffic.sample])
    is_noise = is_far & (traffic.template_sizes < min_size)
    groups = np.where(answer.known == NONE, answer.cluster, NONE)
    if not trusts_count:
        # Texts of one template go together.
        _, first, template = np.unique(
            traffic.templates[traffic.sample], return_index=True, return_inverse=True
        )
        groups = groups[first[template]]
        # A message that is repeated and like no other is a topic of its own.
        own = groups.max() + 1 + traffic.templates
        groups = np.where((is_far & ~is_noise)[traffic.sample], own[traffic.sample], groups)
    if known is None:
        every = np.where(is_noise, NONE, _majority(groups[survey.voters]))
        cluster = _ranked(every, _sizes(every, traffic), traffic, min_size, 0)
        return Sorting(cluster, int(cluster.max()) + 1, survey.vectors, None)

    by_neighbours = known.neighbour_surprisal[survey.voters].mean(axis=1)
    surprisals = np.maximum(known.classifier_surprisal + by_neighbours, 0) / 2
    # A repeated message is one row of the sample, so its neighbours say little.
    surprisals[is_repeated] = np.maximum(surprisals, known.classifier_surprisal)[is_repeated]
    if not trusts_count:
        groups = _proven_new(groups, traffic, surprisals, survey.neighbours, is_noise)
    is_known = (surprisals < KNOWN_BELOW / (2 if trusts_count else 1)) & (known.label != NONE)
    every = np.where(is_noise | is_known, NONE, _majority(groups[survey.voters]))
    sizes = _sizes(every, traffic)
    # Evidence grows with the root of the rows, as a mean's standard error shrinks.
    merit = (novelty(every, surprisals, traffic.templates, is_repeated) - 1) * np.sqrt(sizes)
    cluster = _ranked(every, merit, traffic, min_size, n_known)
    cluster = np.where(cluster == NONE, known.label, cluster)
    count = max(int(cluster.max()) + 1, n_known)
    return Sorting(
        cluster,
        count,
        survey.vectors,
        novelty(cluster, surprisals, traffic.templates, is_repeated),
    )


def _majority(votes: Ints) -> Ints:
    """The first of three votes, unless the other two agree."""
    return np.where(votes[:, 1] == votes[:, 2], votes[:, 1], votes[:, 0])


def _proven_new(
    groups: Ints, traffic: Traffic, surprisals: Floats, neighbours: Ints, is_noise: Flags
) -> Ints:
    """Drop the sample's clusters that hold known classes, and add small ones that do not."""
    sample = traffic.sample
    surprisals, is_noise = surprisals[sample], is_noise[sample]
    is_repeated = traffic.is_repeated[sample]

    def proven(candidates: Ints) -> Ints:
        candidates = np.where(is_noise, NONE, candidates)
        scores = novelty(candidates, surprisals, traffic.templates[sample], is_repeated)
        return np.where(np.isin(candidates, np.flatnonzero(scores > NEW_ABOVE)), candidates, NONE)

    groups = proven(groups)
    is_free = (groups == NONE) & ~is_noise
    small = proven(small_clusters(neighbours, surprisals, is_free, is_repeated))
    return np.where(small == NONE, groups, small + groups.max() + 1)


def _sizes(groups: Ints, traffic: Traffic) -> Floats:
    return np.bincount(groups[groups != NONE], traffic.counts[groups != NONE])  # type: ignore[return-value]


def _ranked(groups: Ints, merit: Floats, traffic: Traffic, min_size: int, first_id: int) -> Ints:
    """Number the groups that are large enough, best first."""
    order = np.argsort(-merit, kind="stable")
    order = order[_sizes(groups, traffic)[order] >= min_size]
    ids = np.full(len(merit) + 1, NONE)
    ids[order] = first_id + np.arange(len(order))
    return ids[groups]
