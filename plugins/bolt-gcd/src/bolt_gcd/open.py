"""`gcd-open`: finds the new classes that there is evidence for, however many and however large."""

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_core.digest import content_order
from bolt_core.errors import BoltError
from bolt_core.method import GcdMethod
from bolt_core.predictions import NONE, ClusterPrediction
from bolt_core.training_set import TrainingSet
from bolt_encoders.features import Features, TextFeatureMethod
from bolt_encoders.fold_ridge import FoldRidge
from bolt_encoders.text_ridge import TextKernel, TextRidge
from bolt_encoders.vectors import unit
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


class GcdOpen(TextFeatureMethod[OpenSettings, ClusterPrediction], GcdMethod[OpenSettings]):
    """It counts the classes itself, and may find nothing new.

    1. Near-duplicates become one row, so that they do not count as evidence for each other.
    2. Every row is scored by how much a classifier of the known classes doubts it, and by how
       scarce labelled rows are around it.
    3. The more doubtful rows are linked to their nearest neighbours, and Louvain's method finds the
       communities of that graph. Without labels, all rows are linked, and nothing is tested.
    4. A regression learns the known classes and the communities together, and answers for each row
       without learning that row. A cluster thus grows to hold its whole topic. Clusters that the
       regression confuses are joined.
    5. Each cluster is tested. If the labelled rows are a sample of the unlabelled texts, a cluster
       is new if they are scarce in it, by a binomial likelihood ratio. If they are tidier than
       those texts, they are scarce everywhere, and a cluster is new only if the regression can tell
       it from every known class.
    6. A row that nothing supports is left unassigned. If it is repeated often, it becomes a cluster
       of its own.

    With class names in place of examples, nothing can be tested, and a community counts as new if
    it is far from every name. A part of a known class that no example covers can show as new, and a
    new class that is worded like a known one can be missed. With about five examples of each class,
    the evidence is seldom enough. For classes of even size, of which many are new, `gcd-fast` is
    more accurate.
    """

    trains = False

    space_: TopicSpace
    regression_: TextRidge
    bias_: Floats
    n_known_: int
    expected_: list[float]

    def fit_features(self, data: TrainingSet, features: Features) -> None:
        if not len(features):
            raise BoltError("There are no texts to cluster.")
        features, labels, copies = self._templates(data, features)
        self.space_, self.n_known_ = TopicSpace.fit(features, self.settings.wording), data.n_known
        centre = unit(features.vectors).mean(axis=0)
        kernel = TextKernel.of(features, centre, data.n_known + 40, _SHARE_OF_VECTORS, _SHARPNESS)
        landmarks = np.array(content_order(features.texts))[: self.settings.landmarks]
        basis = kernel.basis(landmarks)
        ridge = FoldRidge.of(basis.coordinates, _RIDGE)

        rows, most = self.space_(features), (data.most_classes or len(features)) - data.n_known
        if self.settings.seeds or min(len(labels), len(rows) - len(labels)) < _LEAST_ROWS:
            growth = self._untested(ridge, features, rows[len(labels) :], labels, most)
            is_doubted, self.expected_ = np.zeros(len(rows), dtype=bool), []
        else:
            lengths = np.array([len(text) for text in features.texts], dtype=float)
            novelty = Novelty.of(ridge, labels, lengths)
            growth, is_doubted = self._tested(novelty, rows, most), novelty.is_doubted

        is_stray, repeated, floor = strays(growth, copies, is_doubted, most)
        targets = with_strays(growth.targets(), is_stray, repeated)
        self.regression_ = kernel.model(
            landmarks, basis.landmark_weights(ridge.coefficients(targets))
        )
        self.bias_ = np.zeros(targets.shape[1], dtype=np.float32)
        if self.expected_:
            self.bias_[data.n_known :][: growth.n_new] = growth.bias + _BIAS_OF_LEARNED_ROWS
        self.bias_[-1] = floor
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
        self, ridge: FoldRidge, features: Features, rows: Floats, labels: Ints, most: int
    ) -> Growth:
        """Clusters of the unlabelled `rows`, where there are too few labels to test them by."""
        if not len(rows):
            return Growth(ridge, labels, np.eye(self.n_known_, dtype=np.float32)[labels])
        found = topics(rows, self.settings.grain)
        if len(labels):
            chances = start_from_seeds(features, labels, found, self.seed)
        else:
            chances = np.eye(found.max() + 1, dtype=np.float32)[found]
        growth = Growth(ridge, labels, chances).merged(1, most)
        grown = growth.grown().grown()
        sizes = np.bincount(grown.choice, minlength=grown.chances.shape[1])[self.n_known_ :]
        is_kept = sizes >= _LEAST_ROWS_OF_A_CLUSTER
        # Rows that have little in common teach a regression only which cluster is the largest.
        return growth if is_kept.sum() < growth.n_new / 2 else grown.keeping(is_kept).settled()

    def _tested(self, novelty: Novelty, rows: Floats, most: int) -> Growth:
        """Grow clusters from the suspect rows, and keep the `most` best with enough evidence."""
        growth = novelty.start(rows, self.settings.grain).grown()
        growth = growth.keeping(novelty.scarcity(growth) >= _LEAST_SCARCITY_TO_GROW)
        one_topic = _ONE_TOPIC * (self.n_known_ / _USUAL_CLASSES) ** _POWER_OF_CLASSES
        growth = growth.merged(one_topic, growth.n_new).grown()
        sizes, expected, score = novelty.findings(growth)
        score[sizes < _LEAST_ROWS_OF_A_CLUSTER] = -np.inf
        is_kept = (score >= 0) & (np.argsort(np.argsort(-score, kind="stable")) < most)
        self.expected_ = (np.maximum(expected, 1e-3) / np.maximum(sizes, 1))[is_kept].tolist()
        self.details["labels-are-a-sample"] = novelty.is_sample
        return growth.keeping(is_kept).settled()
