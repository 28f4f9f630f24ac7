"""`gcd-fast`: cluster, learn a metric from the clusters, and cluster again."""

from typing import TypeVar

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_core.predictions import NONE, ClusterPrediction
from bolt_core.training_set import TrainingSet
from bolt_encoders.features import Features, TextFeatureMethod
from bolt_encoders.kernel_ridge import KernelRidge, KernelRidgeSolver
from bolt_encoders.neighbours import nearest, neighbour_walk
from bolt_encoders.trust import known_share
from bolt_encoders.vectors import class_by_class, class_means, rank_within, unit
from bolt_encoders.whitening import within_class_whitening
from bolt_gcd.balancing import balanced_kmeans
from bolt_gcd.centroid_method import CentroidMethod, given_count
from bolt_gcd.class_count import estimate_class_count
from bolt_gcd.options import FastSettings
from bolt_gcd.smoothing import neighbour_count, smooth
from bolt_gcd.space import Space
from bolt_gcd.ward import agglomerate, small_groups

S = TypeVar("S", bound=FastSettings)

_SHRINKAGE_ON_LABELS, _SHRINKAGE_ON_CLUSTERS = 0.6, 0.3
_MOST_FITTED, _SHARPNESS, _RIDGE = 2500, 2.0, 0.05
_ROUNDS_FROM_SCRATCH = 2
_GROUPS_A_CLUSTER = 6
_VOTERS, _VOTE_SHARPNESS, _VOTE_WEIGHT = 10, 10.0, 0.2


class GcdFast(TextFeatureMethod[S, ClusterPrediction], CentroidMethod[S]):
    trains = False

    space_: Space
    regression_: KernelRidge | None
    whitening_: Floats
    rows_: Floats
    clusters_: Ints

    def fit(self, data: TrainingSet) -> None:
        # Only the pool is encoded, however many texts there are.
        rng = np.random.default_rng(self.seed)
        rows, labels = pool(data, self.settings.most_rows, rng)
        every = data.texts
        texts = [every[row] for row in rows]
        self.learn_features(texts, labels)
        self.fit_pool(data, self.features(texts), labels, rng)

    def fit_features(self, data: TrainingSet, features: Features) -> None:
        rng = np.random.default_rng(self.seed)
        rows, labels = pool(data, self.settings.most_rows, rng)
        self.fit_pool(data, features.take(rows), labels, rng)

    def fit_pool(
        self, data: TrainingSet, features: Features, labels: Ints, rng: np.random.Generator
    ) -> int:
        """Learn from the rows that `pool` chose, and give the class count."""
        count = self.cluster(features, labels, given_count(data, len(features)), rng)
        if data.class_count is None:
            if count > (most := data.most_classes or count):
                count = self.cluster(features, labels, most, np.random.default_rng(self.seed))
            self.details["estimated-classes"] = count
        return count

    def cluster(
        self, features: Features, labels: Ints, count: int | None, rng: np.random.Generator
    ) -> int:
        """Learn the space and its clusters. Gives the class count, estimated if it was None."""
        self.space_ = Space.fit(features, self.settings.wording)
        plain = self.space_(features)
        support = self._learn_known_classes(plain, labels, rng)

        n_known, clusters = int(labels.max()) + 1, labels
        share_known = _share_known(support, labels) if self.settings.known_share else None
        neighbours = neighbour_count(len(features), count or n_known)
        for round_ in range(self.settings.rounds):
            placed = clusters != NONE
            shrinkage = _SHRINKAGE_ON_CLUSTERS if round_ else _SHRINKAGE_ON_LABELS
            # A few rows would be fitted noise and all, so they whiten less.
            shrinkage = max(shrinkage, 1 - placed.sum() / (2 * plain.shape[1]))
            self.whitening_ = within_class_whitening(plain[placed], clusters[placed], shrinkage)
            # The count is judged by how the labelled rows fall, so it must not know their labels.
            self.rows_ = self._joined(plain, support * (count is not None))
            if round_ < _ROUNDS_FROM_SCRATCH:
                walk = neighbour_walk(self.rows_, neighbours)
            smoothed = smooth(self.rows_, walk)
            if count is None:
                count = estimate_class_count(smoothed, labels, rng)
            if round_ < _ROUNDS_FROM_SCRATCH:
                clusters = _ward_start(smoothed, labels, count, rng)
            clusters = balanced_kmeans(
                smoothed, labels, clusters, self.settings.balance, share_known
            )

        self.clusters_ = np.unique(clusters, return_inverse=True)[1]
        self.centres_ = unit(class_means(self.rows_, self.clusters_, self.clusters_.max() + 1))
        self.known_ = np.arange(len(self.centres_))
        self.known_[n_known:] = NONE
        return count or len(self.centres_)

    def predict_features(self, features: Features) -> ClusterPrediction:
        return self.assign(self.embed_features(features))

    def embed_features(self, features: Features) -> Floats:
        plain = self.space_(features)
        return self._joined(plain, self._support(plain))

    def affinities(self, vectors: Floats) -> Floats:
        """Closeness to each centre, plus the votes of the nearest training rows."""
        voters, similarities = nearest(vectors, self.rows_, _VOTERS)
        votes = np.exp(_VOTE_SHARPNESS * similarities)
        votes *= _VOTE_WEIGHT / votes.sum(axis=1, keepdims=True)
        affinities: Floats = vectors @ self.centres_.T
        np.add.at(affinities, (np.arange(len(vectors))[:, None], self.clusters_[voters]), votes)
        return affinities

    def _learn_known_classes(self, plain: Floats, labels: Ints, rng: np.random.Generator) -> Floats:
        """Each row's support for each known class. A labelled row does not vouch for itself."""
        labelled = rng.permutation(np.flatnonzero(labels != NONE))
        fitted = class_by_class(labelled, labels)[:_MOST_FITTED]
        self.regression_ = None
        if not len(fitted):
            return self._support(plain)
        one_by_one = list(np.arange(len(fitted))[:, None])
        solver = KernelRidgeSolver(
            unit(plain[fitted]), labels[fitted], one_by_one, _SHARPNESS, _RIDGE
        )
        self.regression_, held_out = solver.solve()
        support = self._support(plain)
        support[fitted] = held_out.values
        return support

    def _support(self, plain: Floats) -> Floats:
        return plain[:, :0] if self.regression_ is None else self.regression_(unit(plain))

    def _joined(self, plain: Floats, support: Floats) -> Floats:
        weighted = self.settings.support * np.maximum(support, 0)
        return unit(np.hstack([unit(plain @ self.whitening_), weighted]))


def pool(data: TrainingSet, most: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The positions in `data.texts` to learn from, and their labels.

    They are the labelled rows and the distinct unlabelled texts, thinned alike if too many.
    """
    labels = np.concatenate([data.labelled.labels, np.full(len(data.unlabelled), NONE)])
    distinct = {text: row for row, text in enumerate(data.unlabelled, start=len(data.labelled))}
    rows = np.array([*range(len(data.labelled)), *distinct.values()], dtype=np.int64)
    rows = rows[thinned(labels[rows], most, rng)]
    return rows, labels[rows]


def thinned(labels: Ints, most: int, rng: np.random.Generator) -> Ints:
    """The positions of about `most` rows: the labelled ones, then those whose label is `NONE`."""
    labelled, unlabelled = np.flatnonzero(labels != NONE), np.flatnonzero(labels == NONE)
    share = most / (len(labels) or 1)
    if share < 1:
        labelled = rng.permutation(labelled)
        quotas = np.maximum(share * np.bincount(labels[labelled], minlength=1), 20)
        labelled = labelled[rank_within(labels[labelled]) < quotas[labels[labelled]]]
        unlabelled = rng.permutation(unlabelled)[: int(share * len(unlabelled))]
    return np.concatenate([labelled, unlabelled])


def _share_known(support: Floats, labels: Ints) -> float | None:
    """The share of the unlabelled rows that are of known classes, going by their support."""
    is_free = labels == NONE
    if is_free.all() or not is_free.any():
        return None
    return float(np.clip(known_share(-support.max(axis=1), ~is_free), 0.05, 0.95))


def _ward_start(rows: Floats, labels: Ints, count: int, rng: np.random.Generator) -> Ints:
    """A start that misses fewer classes than k-means++ does: too many clusters, merged down."""
    free, known = labels == NONE, int(labels.max()) + 1
    groups = labels.copy()
    groups[free] = known + small_groups(rows[free], _GROUPS_A_CLUSTER * count, rng)
    level = next(level for level in agglomerate(rows, groups, known) if level.count <= count)
    return np.unique(level.owner[groups], return_inverse=True)[1]
