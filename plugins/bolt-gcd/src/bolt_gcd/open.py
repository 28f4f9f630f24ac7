"""`gcd-open`: finds the new classes that there is evidence for, however many and however large."""

import numpy as np

from bolt_core.arrays import Flags, Floats, Ints
from bolt_core.digest import content_order
from bolt_core.method import GcdMethod
from bolt_core.predictions import NONE, ClusterPrediction
from bolt_core.training_set import TrainingSet
from bolt_encoders.features import Features, TextFeatureMethod
from bolt_encoders.fold_ridge import FoldRidge
from bolt_encoders.text_ridge import TextKernel, TextRidge
from bolt_encoders.vectors import unit
from bolt_gcd.centroid_method import given_count
from bolt_gcd.communities import topics
from bolt_gcd.fast import thinned
from bolt_gcd.growth import Growth
from bolt_gcd.novelty import Novelty
from bolt_gcd.options import OpenSettings
from bolt_gcd.strays import strays, with_strays
from bolt_gcd.topic_space import TopicSpace
from bolt_gcd.unnamed import start_from_seeds

_SHARE_OF_VECTORS, _SHARPNESS, _RIDGE = 0.35, 2.0, 0.8
# With fewer labelled or unlabelled rows, the two cannot be compared.
_LEAST_ROWS = 10
# Clusters that overlap this much are one topic. Among many classes, each overlap is smaller.
_ONE_TOPIC, _USUAL_CLASSES, _POWER_OF_CLASSES = 0.35, 10, -0.3
_LEAST_SCARCITY_TO_GROW, _LEAST_ROWS_OF_A_CLUSTER = 1, 3
# A regression overrates the rows that it has learned, and a new cluster's rows the most.
_BIAS_OF_LEARNED_ROWS = -0.14
_LEAST_SHARE_GROWN = 0.6


class GcdOpen(TextFeatureMethod[OpenSettings, ClusterPrediction], GcdMethod[OpenSettings]):
    """A regression with an output for each known class, each new cluster, and for neither."""

    trains = False

    space_: TopicSpace
    regression_: TextRidge
    bias_: Floats
    n_known_: int
    expected_: list[float]

    def fit_features(self, data: TrainingSet, features: Features) -> None:
        count = given_count(data, len(set(features.texts)))
        features, labels, copies = self._templates(data, features)
        self.space_, self.n_known_ = TopicSpace.fit(features, self.settings.wording), data.n_known
        centre = unit(features.vectors).mean(axis=0)
        kernel = TextKernel.of(features, centre, data.n_known + 40, _SHARE_OF_VECTORS, _SHARPNESS)
        landmarks = np.array(content_order(features.texts))[: self.settings.landmarks]
        basis = kernel.basis(landmarks)
        ridge = FoldRidge.of(basis.coordinates, _RIDGE)

        least = 0 if count is None else count - data.n_known
        most = (count or data.most_classes or len(features)) - data.n_known
        rows = self.space_(features)
        growth = None
        if not self.settings.seeds and min(len(labels), len(rows) - len(labels)) >= _LEAST_ROWS:
            lengths = np.array([len(text) for text in features.texts], dtype=float)
            novelty = Novelty.of(ridge, labels, lengths)
            growth, is_doubted = self._tested(novelty, rows, most, least), novelty.is_doubted
        if growth is None or _falls_short(growth, least):
            growth = self._untested(ridge, features, rows[len(labels) :], labels, most, least)
            is_doubted, self.expected_ = np.zeros(len(rows), dtype=bool), []

        is_stray, repeated, floor = np.zeros(len(rows), dtype=bool), np.arange(0), -1.0
        if count is None:
            is_stray, repeated, floor = strays(growth, copies, is_doubted, most - growth.n_new)
        targets = with_strays(growth.targets(), is_stray, repeated)
        self.regression_ = kernel.model(
            landmarks, basis.landmark_weights(ridge.coefficients(targets))
        )
        self.bias_ = np.zeros(targets.shape[1], dtype=np.float32)
        if self.expected_:
            self.bias_[data.n_known :][: growth.n_new] = growth.bias + _BIAS_OF_LEARNED_ROWS
        self.bias_[-1] = floor
        if count is None:
            self.details["estimated-classes"] = targets.shape[1] - 1

    def predict_features(self, features: Features) -> ClusterPrediction:
        best = (self.regression_(features) + self.bias_).argmax(axis=1)
        cluster = np.where(best == len(self.bias_) - 1, NONE, best)
        return ClusterPrediction(cluster, np.where(best < self.n_known_, best, NONE))

    def embed_features(self, features: Features) -> Floats:
        return self.space_(features)

    def expected_shares(self) -> dict[int, float]:
        return dict(enumerate(self.expected_, self.n_known_))

    def _templates(self, data: TrainingSet, features: Features) -> tuple[Features, Ints, Ints]:
        """One row of each template, labelled ones first, with their labels and every row's copies.

        Near-duplicates would vouch for each other, and count as independent evidence.
        """
        labels = np.r_[data.labelled.labels, np.full(len(data.unlabelled), NONE)].astype(np.int64)
        order = np.array(content_order(features.texts))
        templates = features.take(order).templates(within=labels[order] + 1)
        _, first, copies = np.unique(templates, return_index=True, return_counts=True)
        rows = order[first]
        kept = np.sort(
            thinned(labels[rows], self.settings.most_rows, np.random.default_rng(self.seed))
        )
        kept = kept[np.argsort(labels[rows[kept]] == NONE, kind="stable")]
        labels = labels[rows[kept]]
        return features.take(rows[kept]), labels[labels != NONE], copies[kept]

    def _untested(
        self,
        ridge: FoldRidge,
        features: Features,
        rows: Floats,
        labels: Ints,
        most: int,
        least: int,
    ) -> Growth:
        """Clusters of the unlabelled `rows`, where the evidence is lacking or gives too few."""
        if not len(rows):
            return Growth(ridge, labels, np.eye(self.n_known_, dtype=np.float32)[labels])
        found = topics(rows, self.settings.grain, least and least + self.n_known_)
        if len(labels):
            chances = start_from_seeds(features, labels, found, least, self.seed)
        else:
            chances = np.eye(found.max() + 1, dtype=np.float32)[found]
        growth = Growth(ridge, labels, chances).merged(1, most, least)
        if not most:
            growth = growth.keeping(np.zeros(growth.n_new, dtype=bool))
        grown = growth.grown().grown()
        sizes = np.bincount(grown.choice, minlength=grown.chances.shape[1])[self.n_known_ :]
        is_kept = sizes >= _LEAST_ROWS_OF_A_CLUSTER
        # Rows that have little in common teach a regression only which cluster is the largest.
        if is_kept.sum() < max(least, growth.n_new / 2):
            return growth
        return grown.keeping(is_kept).settled()

    def _tested(self, novelty: Novelty, rows: Floats, most: int, least: int) -> Growth:
        """Grow clusters from the suspect rows, and keep those with enough evidence."""
        growth = novelty.start(rows, self.settings.grain, least + (least + 1) // 2).grown()
        early = novelty.findings(growth)
        # With a given count, the rest will be joined to fit it, so none of them may be false.
        promise = early.score if least else early.scarcity - _LEAST_SCARCITY_TO_GROW
        growth = growth.keeping(_leading(promise, 0, least, growth.n_new))
        one_topic = _ONE_TOPIC * (self.n_known_ / _USUAL_CLASSES) ** _POWER_OF_CLASSES
        growth = growth.merged(one_topic, most if least else growth.n_new, least).grown()
        sizes, expected, _, score = novelty.findings(growth)
        is_kept = _leading(
            np.where(sizes < _LEAST_ROWS_OF_A_CLUSTER, -np.inf, score), 0, least, most
        )
        self.expected_ = (np.maximum(expected, 1e-3) / np.maximum(sizes, 1))[is_kept].tolist()
        self.details["labels-are-a-sample"] = novelty.is_sample
        return growth.keeping(is_kept).settled()


def _falls_short(growth: Growth, least: int) -> bool:
    """Whether too few of the `least` new clusters that were asked for have grown."""
    sizes = np.bincount(growth.choice[len(growth.labels) :])[growth.n_known :]
    return bool((sizes >= _LEAST_ROWS_OF_A_CLUSTER).sum() < _LEAST_SHARE_GROWN * least)


def _leading(scores: Floats, bar: float, least: int, most: int) -> Flags:
    """Which scores reach the bar, or the highest ones where that gives too few or too many."""
    ranks = np.argsort(np.argsort(-scores, kind="stable"))
    return np.less(ranks, min(max(int((scores >= bar).sum()), least), most))
