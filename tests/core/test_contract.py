"""The contract test must catch each way of breaking the contract."""

from dataclasses import replace

import numpy as np
import pytest

from bolt_core import MethodSpec, OpenSetPrediction, OstcMethod, check
from bolt_core.arrays import Floats
from bolt_encoders.vectors import class_means


class Sound(OstcMethod):
    centres_: Floats

    def fit(self, data):
        self.encoder.fit(data.train.texts)
        self.centres_ = class_means(
            self.encoder.encode(data.train.texts), data.train.labels, data.n_known
        )

    def predict(self, texts):
        similarity = self.encoder.encode(texts) @ self.centres_.T
        score = -similarity.max(axis=1)
        return OpenSetPrediction(similarity.argmax(axis=1), score > -0.05, score)


class Unseeded(Sound):
    def fit(self, data):
        super().fit(data)
        self.centres_ *= np.random.default_rng().uniform(1, 2, (data.n_known, 1))


class BatchScaled(Sound):
    def predict(self, texts):
        answer = super().predict(texts)
        return replace(answer, score=answer.score - answer.score.mean())


class Confident(Sound):
    def predict(self, texts):
        answer = super().predict(texts)
        return replace(answer, score=-answer.score)


class Forgetful(Sound):
    offset = 0

    def fit(self, data):
        super().fit(data)
        self.offset = 1

    def predict(self, texts):
        answer = super().predict(texts)
        return replace(answer, score=answer.score + self.offset)


@pytest.mark.parametrize(
    ("method", "failures"),
    [
        (Sound, []),
        (Unseeded, ["same seed, same answer", "hidden labels change nothing"]),
        (BatchScaled, ["same prediction alone or in any batch"]),
        (Confident, ["unknown texts score higher"]),
        (Forgetful, ["save and load keep predictions"]),
    ],
)
def test_each_fault_is_caught(method, failures):
    spec = MethodSpec(name="toy", task="ostc", summary="", target=method, encoder="tfidf")
    assert [each.name for each in check(spec) if not each.passed] == failures
