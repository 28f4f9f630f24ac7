"""Detectors whose scores need no library beyond bolt-ostc."""

from typing import ClassVar

import numpy as np

from bolt_core import TrainingSet
from bolt_core.arrays import Floats
from bolt_encoders.vectors import unit
from bolt_llm.openset.detector import Detector, Reference, Score, UnfittedDetector
from bolt_llm.openset.options import DetectorSettings
from bolt_ostc.scorers import gaussian
from bolt_ostc.scorers.density import Neighbours
from bolt_ostc.scorers.logits import LOGIT_SCORES

_KNN_RANK = 5


class _LogitDetector(UnfittedDetector[DetectorSettings]):
    score_name: ClassVar[str]

    def fit_score(self, reference: Reference) -> Score:
        return lambda outputs: LOGIT_SCORES[self.score_name](outputs.logits)


class Msp(_LogitDetector):
    score_name = "msp"


class Energy(_LogitDetector):
    score_name = "energy"


class Entropy(_LogitDetector):
    score_name = "entropy"


class MaxLogit(_LogitDetector):
    score_name = "maxlogit"


class LogitNorm(UnfittedDetector[DetectorSettings]):
    def fit_score(self, reference: Reference) -> Score:
        return lambda outputs: -10 * np.max(unit(outputs.logits), axis=1)


class Mahalanobis(Detector[DetectorSettings]):
    def fit_score(self, reference: Reference) -> Score:
        distance = gaussian.Mahalanobis.fit(reference.features, reference.labels)
        return lambda outputs: distance(outputs.features)


class Knn(Detector[DetectorSettings]):
    """Euclidean distance between features of unit length."""

    def fit_score(self, reference: Reference) -> Score:
        self._neighbours = Neighbours.fit(unit(reference.features), _KNN_RANK)
        return lambda outputs: self._neighbours.search(unit(outputs.features))[1][:, -1]

    def training_scores(self, data: TrainingSet) -> Floats:
        return self._neighbours.search_own()[1][:, -1]
