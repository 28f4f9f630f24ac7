"""`kmeans`: the floor. Labels only say which clusters are the known classes."""

import numpy as np

from bolt_core.arrays import Floats
from bolt_core.predictions import NONE, ClusterPrediction
from bolt_core.training_set import TrainingSet
from bolt_encoders.features import Features, TextFeatureMethod
from bolt_encoders.vectors import unit
from bolt_gcd.centroid_method import CentroidMethod, given_count, kmeans
from bolt_gcd.class_count import count_from_features
from bolt_gcd.options import KMeansSettings


class PlainKMeans(
    TextFeatureMethod[KMeansSettings, ClusterPrediction], CentroidMethod[KMeansSettings]
):
    """The labels take no part in the clustering, and only say which clusters are known classes."""

    trains = False

    def fit_features(self, data: TrainingSet, features: Features) -> None:
        labelled, rows = data.labelled, self.embed_features(features)
        count = given_count(data, len(set(features.texts)))
        if count is None:
            labels = np.concatenate([labelled.labels, np.full(len(data.unlabelled), NONE)])
            count = count_from_features(rows, labels, self.seed, data.most_classes)
            self.details["estimated-classes"] = count
        self.centres_ = kmeans(rows, count, self.seed, self.settings.restarts)[0]
        self.name_centres(rows[: len(labelled)], labelled.labels, data.n_known)

    def embed_features(self, features: Features) -> Floats:
        return unit(features.vectors)

    def predict_features(self, features: Features) -> ClusterPrediction:
        return self.assign(self.embed_features(features))
