"""The contract test must catch each way of breaking the contract."""

from dataclasses import replace

import numpy as np
import pytest

from bolt_core import (
    Access,
    ClusterPrediction,
    GcdMethod,
    MethodSpec,
    OpenSetPrediction,
    OstcMethod,
    check,
)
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


class Farthest(Sound):
    def predict(self, texts):
        similarity = self.encoder.encode(texts) @ self.centres_.T
        return replace(super().predict(texts), nearest=similarity.argmin(axis=1))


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
        (Unseeded, ["same seed, same answer"]),
        (BatchScaled, ["same prediction alone or in any batch"]),
        (Confident, ["unknown texts score higher"]),
        (Farthest, ["known texts get their own class"]),
        (Forgetful, ["save and load keep predictions"]),
    ],
)
def test_each_fault_is_caught(method, failures):
    spec = MethodSpec(name="toy", task="ostc", summary="", target=method, encoder="tfidf")
    assert [each.name for each in check(spec) if not each.passed] == failures


class Shattering(GcdMethod):
    def fit(self, data):
        self.encoder.fit(data.texts)

    def predict(self, texts):
        return ClusterPrediction(np.array([*map(len, texts)]), np.full(len(texts), -1))


def notes(method, encoder="tfidf"):
    checks = check(method, encoder=encoder)
    assert all(each.passed for each in checks)
    return [each.name.removeprefix("lacks ") for each in checks if each.is_note]


def test_what_a_method_lacks_is_a_note():
    plain = MethodSpec(name="toy", task="ostc", summary="", target=Sound)
    assert notes(plain) == ["shared features", "a calibration", "held-out answers", "quick refits"]
    access = frozenset({Access.UNLABELLED})
    uncapped = MethodSpec(name="toy", task="gcd", summary="", target=Shattering, access=access)
    assert notes(uncapped) == ["shared features", "a cap on the class count"]
    assert notes("ostc-fast") == notes("gcd-fast") == notes("kmeans") == []


@pytest.mark.slow
def test_features_that_cannot_be_shared_are_caught():
    from bolt_ostc.fast import OstcFast
    from bolt_ostc.options import FastSettings

    class Possessive(OstcFast):
        scale = 1

        def learn_features(self, texts, labels):
            self.scale = 2

        def predict_features(self, features):
            answer = super().predict_features(features)
            return replace(answer, score=answer.score * self.scale)

    spec = MethodSpec(name="toy", task="ostc", summary="", target=Possessive, settings=FastSettings)
    assert "shared features give the same answer" in [c.name for c in check(spec) if not c.passed]
