"""Methods that score a text against the vectors of the training texts."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from bolt_biencoder.options import ThresholdSettings
from bolt_biencoder.scores import Measure, RowScorer
from bolt_biencoder.thresholds import S, Scored, ThresholdMethod
from bolt_core import BoltError, TrainingSet
from bolt_core.arrays import Floats, Ints

_FOLDS, _LEAST_ROWS = 5, 3


class RowMethod(ThresholdMethod[S]):
    """The class is that of the nearest training text."""

    measure: ClassVar[Measure]
    after_pca: ClassVar[bool] = False

    scorer_: RowScorer
    labels_: Ints

    def fit_encoder(self, data: TrainingSet) -> None:
        self.encoder.fit(data.train.texts)

    def vectors(self, texts: Sequence[str]) -> Floats:
        return self.encoder.encode(texts)

    def fit_score(self, data: TrainingSet) -> None:
        if len(data.train) < _LEAST_ROWS:
            raise BoltError(
                f"This method needs {_LEAST_ROWS} training rows, not {len(data.train)}."
            )
        self.fit_encoder(data)
        rows = self.vectors(data.train.texts)
        self.scorer_ = RowScorer.fit(rows, self.measure, self.after_pca)
        self.labels_ = data.train.labels

    def score(self, texts: Sequence[str]) -> Scored:
        scores, nearest = self.scorer_(self.vectors(texts))
        return Scored(scores, self.labels_[nearest])

    def training_scores(self, data: TrainingSet) -> Floats:
        """Each row against the other folds, since it would be its own nearest neighbour."""
        rows = self.vectors(data.train.texts)
        order = np.argsort(self.labels_, kind="stable")
        scores = np.empty(len(rows))
        for fold in range(min(_FOLDS, len(rows))):
            held = order[fold::_FOLDS]
            scorer = RowScorer.fit(np.delete(rows, held, axis=0), self.measure, self.after_pca)
            scores[held], _ = scorer(rows[held])
        return scores


class FrozenKnn(RowMethod[ThresholdSettings]):
    measure = "euclidean"


class FrozenLof(RowMethod[ThresholdSettings]):
    measure = "lof"
