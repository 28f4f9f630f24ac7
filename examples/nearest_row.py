"""A method in one file: bolt run -m examples/nearest_row.py:NearestRow"""

from dataclasses import dataclass

import numpy as np

from bolt_core import OpenSetPrediction, OstcMethod, Settings, setting


@dataclass(frozen=True)
class NearestRowSettings(Settings):
    reject: float = setting(0.1, "Share of labelled rows to call unknown.", above=0, below=1)


class NearestRow(OstcMethod[NearestRowSettings]):
    """A text takes the class of the closest labelled row, and is unknown if none is close."""

    rows_: np.ndarray
    labels_: np.ndarray
    threshold_: float

    def fit(self, data):
        self.encoder.fit(data.labelled.texts)
        self.rows_, self.labels_ = self.encoder.encode(data.labelled.texts), data.labelled.labels
        similarities = self.rows_ @ self.rows_.T
        np.fill_diagonal(similarities, -np.inf)
        self.threshold_ = float(np.quantile(-similarities.max(axis=1), 1 - self.settings.reject))

    def predict(self, texts):
        similarities = self.encoder.encode(texts) @ self.rows_.T
        score = -similarities.max(axis=1)
        nearest = self.labels_[similarities.argmax(axis=1)]
        return OpenSetPrediction(nearest, score > self.threshold_, score)
