"""`gcd-fast`: cluster, learn a metric from the clusters, and cluster again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_core.predictions import NONE, ClusterPrediction
from bolt_core.training_set import TrainingSet
from bolt_encoders.features import Features, TextFeatureMethod
from bolt_encoders.kernel_ridge import KernelRidge, KernelRidgeSolver
from bolt_encoders.neighbours import nearest, nearest_others, neighbour_walk, walk_over
from bolt_encoders.trust import known_share
from bolt_encoders.vectors import class_by_class, class_means, rank_within, unit
from bolt_encoders.whitening import within_class_whitening
from bolt_gcd.balancing import balanced_kmeans
from bolt_gcd.centroid_method import CentroidMethod, given_count
from bolt_gcd.class_count import estimate_class_count
from bolt_gcd.migrations import to_format_2
from bolt_gcd.options import FastSettings
from bolt_gcd.sizes import ClassSizes, share_known_of_sample
from bolt_gcd.smoothing import neighbour_count, smooth
from bolt_gcd.space import Space
from bolt_gcd.starts import consensus_start, known_or_new, ward_start

S = TypeVar("S", bound=FastSettings)

_SHRINKAGE_ON_LABELS, _SHRINKAGE_ON_CLUSTERS = 0.6, 0.3
_MOST_FITTED, _SHARPNESS, _RIDGE = 2500, 2.0, 0.05
_LABELS_FOR_HALF_FORM, _CLASSES_FOR_HALF_SUPPORT = 50, 11
_MUTUAL_WEIGHT, _STEPS, _NEIGHBOURS_COUNTED = 8, 3, 10
_STRETCH = 0.25
_VOTERS, _VOTE_SHARPNESS, _VOTE_WEIGHT = 10, 10.0, 0.2


class GcdFast(TextFeatureMethod[S, ClusterPrediction], CentroidMethod[S]):
    """Semi-supervised clustering that learns its metric as it goes, and trains no encoder.

    1. The encoder's vectors, its inner layers and the texts' character n-grams are reduced to 256
       principal axes, or up to 512 if the method is given many classes. A long text's first words
       get extra weight. The rows are whitened by the spread within the labelled classes. Each row's
       outputs from a kernel ridge regression on the known classes are added as further columns.
    2. Each row is averaged over three steps of a 15-neighbour graph, in which mutual neighbours
       count most.
    3. The share of labelled rows among a labelled row's neighbours tells how many unlabelled rows
       are of known classes. The rest are divided into too many clusters, which Ward's rule merges.
    4. K-means runs with the labelled rows pinned, and with each cluster pulled towards its expected
       size. The pull weakens as the labelled classes, or the first clusters, differ in size.
    5. The space is whitened by the spread within the clusters. The new clusters are then formed
       again from the consensus of several starts, and later rounds refine them.

    A new text goes to the nearest centre, helped by a vote of its ten nearest training rows.
    Without a class count, the method cuts a Ward hierarchy that was built without the labels, near
    the level at which the labelled rows are clustered best.

    Steps 3 and 4 take the labelled rows for a random sample. With `known-share`, which
    `bolt discover` sets, the regression's outputs tell how many rows are known instead. The method
    always forms as many clusters as it is told, so use `gcd-open` for texts that may hold nothing
    new. Where a text starts with its label, as in `20ng-paper`, the inner layers read it.
    """

    trains = False

    space_: Space
    regression_: KernelRidge | None
    whitening_: Floats
    rows_: Floats
    clusters_: Ints

    def migrate(self, stored: dict[str, Any]) -> None:
        if self.model_format < 2:
            to_format_2(stored, self.settings)

    def fit(self, data: TrainingSet) -> None:
        # Only the pool is encoded, however many texts there are.
        rng = np.random.default_rng(self.seed)
        rows, labels = pool(data, self.settings.most_rows, rng)
        every = data.texts
        texts = [every[row] for row in rows]
        self.learn_features(texts, labels)
        self.fit_pool(data, self.features(texts), labels, rng)

    def learn_features(self, texts: Sequence[str], labels: Ints) -> None:
        super().learn_features(texts, labels)
        self.preparation_ = replace(self.preparation_, opening=self.settings.opening)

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
        settings = self.settings
        # It takes labels to tell the form that marks a class from mere style.
        labelled = int((labels != NONE).sum())
        form = settings.form * labelled / (labelled + _LABELS_FOR_HALF_FORM)
        n_known = int(labels.max()) + 1
        self.space_ = Space.fit(features, settings.wording, form, count or n_known)
        plain = self.space_(features)
        support = self._learn_known_classes(plain, labels, rng)
        self.whitening_ = _metric(plain, labels, _SHRINKAGE_ON_LABELS)
        if count is None:
            # The count is judged by how the labelled rows fall, so it must not know their labels.
            rows = unit(plain @ self.whitening_)
            walk = neighbour_walk(rows, neighbour_count(len(rows), n_known))
            count = estimate_class_count(smooth(rows, walk), labels, rng)

        self.rows_ = self._joined(plain, support)
        linked = nearest_others(self.rows_, neighbour_count(len(plain), count))[0]
        walk = walk_over(linked, _MUTUAL_WEIGHT)
        sizes = self._class_sizes(labels, count, support, linked)
        smoothed = smooth(self.rows_, walk, _STEPS)
        # Without a sample, the first start assumes nothing of the sizes, so that it can show them.
        assumed = sizes if sizes.is_sample else replace(sizes, variance=np.inf)
        clusters = ward_start(smoothed, known_or_new(labels, support, walk, sizes), assumed, rng)
        sizes = sizes.having_seen(clusters)
        clusters = balanced_kmeans(smoothed, labels, clusters, sizes, settings.balance)

        for round_ in range(1, settings.rounds):
            whitening = _metric(plain, clusters, _SHRINKAGE_ON_CLUSTERS)
            self.whitening_ = _stretched(whitening, plain, _STRETCH / round_)
            self.rows_ = self._joined(plain, support)
            if round_ == 1:
                walk = walk_over(nearest_others(self.rows_, linked.shape[1])[0], _MUTUAL_WEIGHT)
                smoothed = smooth(self.rows_, walk, _STEPS)
                clusters = consensus_start(
                    smoothed, labels, clusters, sizes, settings.balance, settings.starts, rng
                )
            else:
                smoothed = smooth(self.rows_, walk, 1)
            clusters = balanced_kmeans(smoothed, labels, clusters, sizes, settings.balance)

        self.clusters_ = np.unique(clusters, return_inverse=True)[1]
        self.centres_ = unit(class_means(self.rows_, self.clusters_, self.clusters_.max() + 1))
        self.known_ = np.arange(len(self.centres_))
        self.known_[n_known:] = NONE
        return count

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
        regression, held_out = solver.solve()
        # With few known classes, every text resembles one of them, which says little.
        scale = (known := int(labels.max()) + 1) / (known + _CLASSES_FOR_HALF_SUPPORT)
        self.regression_ = replace(regression, weights=scale * regression.weights)
        support = self._support(plain)
        support[fitted] = scale * held_out.values
        return support

    def _class_sizes(self, labels: Ints, count: int, support: Floats, linked: Ints) -> ClassSizes:
        is_labelled, is_sample = labels != NONE, not self.settings.known_share
        if is_labelled.all() or not is_labelled.any():
            share = 0.0
        elif is_sample:
            own = support[is_labelled, labels[is_labelled]]
            around_sure = linked[is_labelled][own >= np.median(own), :_NEIGHBOURS_COUNTED]
            share = share_known_of_sample(labels, count, around_sure)
        else:
            share = float(np.clip(known_share(-support.max(axis=1), is_labelled), 0.05, 0.95))
        return ClassSizes.of(labels, count, share, is_sample)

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


def _metric(plain: Floats, clusters: Ints, shrinkage: float) -> Floats:
    """Whitening by the spread within the clusters, of the rows that are in one."""
    placed = clusters != NONE
    # A few rows would be fitted noise and all, so they whiten less.
    shrinkage = max(shrinkage, 1 - placed.sum() / (2 * plain.shape[1]))
    return within_class_whitening(plain[placed], clusters[placed], shrinkage)


def _stretched(whitening: Floats, plain: Floats, power: float) -> Floats:
    """Lengthen the directions in which whitened rows still vary, which run between clusters."""
    variances, axes = np.linalg.eigh(whitening.T @ (plain.T @ plain) @ whitening)
    stretched: Floats = whitening @ axes * np.maximum(variances, 0) ** power
    return stretched
