"""`kmeans`: the floor. Labels only say which clusters are the known classes."""

from collections.abc import Sequence

import numpy as np

from bolt_core.arrays import Floats
from bolt_core.predictions import NONE
from bolt_core.training_set import TrainingSet
from bolt_encoders.vectors import unit
from bolt_gcd.centroid_method import CentroidMethod, kmeans
from bolt_gcd.class_count import count_from_features
from bolt_gcd.options import KMeansSettings


class PlainKMeans(CentroidMethod[KMeansSettings]):
    def fit(self, data: TrainingSet) -> None:
        labelled = data.labelled
        texts = labelled.texts + data.unlabelled
        self.encoder.fit(texts)
        rows = self.features(texts)
        count = self.given_count(data, len(set(texts)))
        if count is None:
            labels = np.concatenate([labelled.labels, np.full(len(data.unlabelled), NONE)])
            count = self.details["estimated-classes"] = count_from_features(rows, labels, self.seed)
        self.centres_ = kmeans(rows, count, self.seed, self.settings.restarts)[0]
        self.name_centres(rows[: len(labelled)], labelled.labels, data.n_known)

    def features(self, texts: Sequence[str]) -> Floats:
        return unit(self.encoder.encode(texts))
