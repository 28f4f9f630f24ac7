"""The trust score (Jiang et al., NeurIPS 2018), as BED uses it: without density filtering."""

import numpy as np

from bolt_biencoder.baselines.mlp import MlpMethod
from bolt_biencoder.options import MlpSettings
from bolt_core import TrainingSet
from bolt_core.arrays import Floats, Ints
from bolt_ostc.scorers.density import Neighbours
from bolt_ostc.scorers.scorer import Outputs

_LEAST_DISTANCE = 1e-12


def second_nearest_by_class(vectors: Floats, labels: Ints) -> list[Neighbours]:
    """A class of one row offers that row."""
    classes = [vectors[labels == label] for label in range(labels.max() + 1)]
    return [Neighbours(rows, min(2, len(rows))) for rows in classes]


def distrust(classes: list[Neighbours], vectors: Floats, predicted: Ints) -> Floats:
    """Minus the distance to the nearest other class over the distance to the predicted one."""
    distances = np.column_stack([rows.search(vectors)[1][:, -1] for rows in classes])
    chosen = (np.arange(len(vectors)), predicted)
    own = distances[chosen]
    distances[chosen] = np.inf
    scores: Floats = -distances.min(axis=1) / (own + _LEAST_DISTANCE)
    return scores


class TrustScore(MlpMethod[MlpSettings]):
    classes_: list[Neighbours]

    def fit_score(self, data: TrainingSet) -> None:
        super().fit_score(data)
        vectors = self.encoder.encode(data.train.texts)
        self.classes_ = second_nearest_by_class(vectors, data.train.labels)

    def score_outputs(self, outputs: Outputs) -> Floats:
        return distrust(self.classes_, outputs.features, outputs.logits.argmax(axis=1))
