"""What methods that end in vectors and cluster centres have in common."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from bolt_core.arrays import Floats, Ints
from bolt_core.encoder import S
from bolt_core.errors import BoltError
from bolt_core.method import GcdMethod
from bolt_core.predictions import NONE, ClusterPrediction
from bolt_core.training_set import TrainingSet
from bolt_encoders.vectors import class_means

_TRANSDUCTIVE_RESTARTS = 10


class CentroidMethod(GcdMethod[S]):
    """A method whose clusters are `centres_` among the vectors of `embed_texts`.

    `known_` holds the known class that each centre stands for, or `NONE`.
    """

    centres_: Floats
    known_: Ints

    def affinities(self, vectors: Floats) -> Floats:
        """A row belongs to the cluster of its highest affinity: by default, the nearest centre."""
        closeness: Floats = vectors @ self.centres_.T - (self.centres_**2).sum(axis=1) / 2
        return closeness

    def predict(self, texts: Sequence[str]) -> ClusterPrediction:
        return self.assign(self.embed_texts(texts))

    def assign(self, vectors: Floats) -> ClusterPrediction:
        clusters = self.affinities(vectors).argmax(axis=1)
        return ClusterPrediction(clusters, self.known_[clusters])

    def recluster(self, texts: Sequence[str]) -> ClusterPrediction:
        vectors = self.embed_texts(texts)
        count = min(len(self.centres_), len(texts))
        centres, clusters = kmeans(vectors, count, self.seed, _TRANSDUCTIVE_RESTARTS)
        matched = match_centres(centres, self.centres_)
        return ClusterPrediction(
            clusters, np.where(matched == NONE, NONE, self.known_[matched])[clusters]
        )

    def name_centres(self, vectors: Floats, labels: Ints, n_known: int) -> None:
        """Set `known_` by pairing the known classes' means with `centres_`."""
        self.known_ = match_centres(self.centres_, class_means(vectors, labels, n_known))


def given_count(data: TrainingSet, rows: int) -> int | None:
    """The class count that a method was told, checked against the rows that it has."""
    count = data.class_count
    if rows < max(count or 0, 2):
        raise BoltError(f"{rows} distinct texts are too few to form {count or 'any'} clusters.")
    if count is not None and count < data.n_known:
        raise BoltError(f"There are {data.n_known} known classes, so {count} in all is too few.")
    return count


def kmeans(rows: Floats, count: int, seed: int, restarts: int) -> tuple[Floats, Ints]:
    """Centres, and each row's cluster."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    # Fewer distinct rows than clusters only leaves some clusters empty.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = KMeans(count, n_init=restarts, random_state=seed).fit(rows)
    return fitted.cluster_centers_, fitted.labels_.astype(np.int64)


def match_centres(centres: Floats, others: Floats) -> Ints:
    """For each centre, its partner among `others` at the least total distance, or `NONE`."""
    squares = (centres**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * centres @ others.T
    own, partners = linear_sum_assignment(np.sqrt(np.maximum(squares, 0)))
    matched = np.full(len(centres), NONE)
    matched[own] = partners
    return matched
