"""Features that are computed once, and passed to every fit and prediction of a command."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeGuard

import numpy as np

from bolt_core.arrays import Floats
from bolt_core.method import AnyMethod, FeatureMethod
from bolt_core.training_set import TrainingSet

AnyFeatureMethod = FeatureMethod[Any, Any, Any]


@dataclass(frozen=True, eq=False)
class SharedFeatures:
    """The features of some distinct texts. A method that cannot take them is given the texts."""

    maker: AnyFeatureMethod | None = None
    row_of: dict[str, int] = field(default_factory=dict)
    features: Any = None

    @classmethod
    def learn(cls, method: AnyMethod, data: TrainingSet, more: Sequence[str] = ()) -> Self:
        """The features of `data.texts` and `more`, by a `method` that learns them from `data`."""
        # An encoder that has learned the texts of a hidden class would make it easy to catch.
        if not isinstance(method, FeatureMethod) or method.encoder.learns:
            return cls()
        method.learn_features(data.texts, data.labelled.labels)
        distinct = list(dict.fromkeys([*data.texts, *more]))
        return cls(method, _positions(distinct), method.features(distinct))

    def for_texts(self, texts: Sequence[str]) -> Self:
        """The features of `texts` alone. Only those that are not held already are computed."""
        if self.maker is None:
            return self
        distinct = dict.fromkeys(texts)
        held = [text for text in distinct if text in self.row_of]
        features = self.of(held)
        if others := [text for text in distinct if text not in self.row_of]:
            features = features + self.maker.features(others)
        return type(self)(self.maker, _positions(held + others), features)

    def of(self, texts: Sequence[str]) -> Any:
        """A row of features for each text."""
        if not all(text in self.row_of for text in texts):
            return self.for_texts(texts).of(texts)
        return self.features.take(np.array([self.row_of[text] for text in texts], dtype=np.int64))

    def fit(self, method: AnyMethod, data: TrainingSet) -> None:
        if self._serves(method):
            method.fit_features(data, self.of(data.texts))
        else:
            method.fit(data)

    def predict(self, method: AnyMethod, texts: Sequence[str]) -> Any:
        if self._serves(method):
            return method.predict_features(self.of(texts))
        return method.predict(texts)

    def embed(self, method: AnyMethod, texts: Sequence[str]) -> Floats:
        if self._serves(method):
            return method.embed_features(self.of(texts))
        return method.embed_texts(texts)

    def _serves(self, method: AnyMethod) -> TypeGuard[AnyFeatureMethod]:
        return isinstance(method, FeatureMethod) and type(self.features) is method.feature_type


def _positions(texts: Sequence[str]) -> dict[str, int]:
    return {text: row for row, text in enumerate(texts)}
