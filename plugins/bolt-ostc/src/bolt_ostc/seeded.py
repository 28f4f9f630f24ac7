"""`ostc-seeded`: a classifier from class names or a few examples, and unlabelled text."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from bolt_core.arrays import Floats, Ints
from bolt_core.calibration import Calibration
from bolt_core.errors import BoltError
from bolt_core.method import CalibratedMethod
from bolt_core.predictions import OpenSetPrediction
from bolt_core.training_set import TrainingSet
from bolt_encoders.class_names import as_words, has_words
from bolt_encoders.features import Features, TextFeatureMethod, featurise
from bolt_encoders.neighbours import nearest
from bolt_encoders.preparing.preparation import Preparation
from bolt_encoders.self_training import SeededClassifier, guess_labels
from bolt_encoders.vectors import unit
from bolt_ostc.options import SeededSettings
from bolt_ostc.training_rows import unlabelled_sample

# Fewer unlabelled texts cannot place a threshold, and a text then needs only `_LEAST_SUPPORT`.
_LEAST_UNLABELLED = 20
_LEAST_SUPPORT = 0.15
_MOST_UNKNOWN_EXAMPLES = 2048
# The confidence falls from full to none over a few of these steps of the score.
_SCORE_STEP = 0.05


class OstcSeeded(
    TextFeatureMethod[SeededSettings, OpenSetPrediction], CalibratedMethod[SeededSettings]
):
    """A classifier that needs only seeds, which are the classes' names and any examples.

    It learns the rest from up to `most-rows` unlabelled texts.

    1. It scores each text's likeness to each class's seeds, by the cosine of their vectors and by
       their shared n-grams. Classes with many examples are put level with those that have only a
       name.
    2. It smooths the likeness over two steps of a graph that joins each text to ten neighbours.
    3. It guesses the classes, with a soft pull towards even sizes.
    4. A ridge regression on vectors and n-grams learns the guesses, and its leave-one-out outputs
       give the next ones, eight times. The likeness counts in every round, so no class drifts from
       its seeds. The fewer unlabelled texts there are, the less the regression counts, and with
       none the method is close to the plain cosine.
    5. The score is mostly 1 minus the cosine to the closest seeds. The threshold is its quantile
       on the unlabelled texts, since seeds resemble each other more than real texts do.

    Two names that mean nearly the same split their texts between them, even if one class is far
    larger. A name such as "other" attracts few texts.
    """

    trains = False

    classifier_: SeededClassifier
    #: The unit vectors of the examples of unknown texts.
    unknown_: Floats

    def fit_features(self, data: TrainingSet, features: Features) -> None:
        if data.n_known < 2:
            raise BoltError("ostc-seeded compares classes with each other, so it needs two.")
        settings = self.settings
        examples = 0 if settings.names_only else len(data.labelled)
        seeds, labels = self._with_names(data, features.take(slice(examples)))
        end = len(data.labelled) + len(data.unlabelled)
        unlabelled = unlabelled_sample(
            features.take(slice(end)), examples, self.seed, settings.most_rows
        )
        guesses, self.classifier_ = guess_labels(seeds + unlabelled, labels, self.seed)
        self.unknown_ = unit(features.vectors[end:][:_MOST_UNKNOWN_EXAMPLES])

        self.calibration_ = Calibration(1 - guesses.support, settings.false_reject)
        if len(unlabelled) < _LEAST_UNLABELLED:
            limit = Calibration(np.array([1 - _LEAST_SUPPORT]), settings.false_reject)
            self.calibration_ = replace(limit, fixed_threshold=limit.threshold)
        self.details["threshold-from"] = (
            "unlabelled" if self.calibration_.fixed_threshold is None else "constant"
        )
        sizes = np.bincount(guesses.chances.argmax(axis=1), minlength=data.n_known)
        self.details["guessed"] = sizes.tolist()

    def predict_features(self, features: Features) -> OpenSetPrediction:
        chances, support = self.classifier_(features)
        score = 1 - support
        if len(self.unknown_):
            vectors = unit(features.vectors)
            to_unknown, to_known = (
                nearest(vectors, rows, 1)[1][:, 0]
                for rows in (self.unknown_, self.classifier_.centres)
            )
            score += (to_unknown - to_known).clip(min=0)
        margin = self.calibration_.known_scores.max() - score
        confidence = chances.max(axis=1) * expit(margin / _SCORE_STEP)
        return replace(self.decide(score, chances), probabilities=chances, confidence=confidence)

    def embed_features(self, features: Features) -> Floats:
        return self.classifier_.regression.blend(features)

    def _with_names(self, data: TrainingSet, examples: Features) -> tuple[Features, Ints]:
        """The examples and their labels, and each name that adds something as one more."""
        labels = data.labelled.labels[: len(examples)]
        given = set(zip(map(str.casefold, examples.texts), labels.tolist(), strict=True))
        names = {
            label: name
            for label, name in enumerate(map(as_words, data.label_names))
            if not len(examples) or (has_words(name) and (name.casefold(), label) not in given)
        }
        if not names:
            return examples, labels
        of_names = featurise(list(names.values()), self.encoder, Preparation())
        return examples + of_names, np.r_[labels, list(names)]
