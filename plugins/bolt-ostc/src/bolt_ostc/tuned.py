"""`ostc-tuned`: `ostc-fast`, with a second set of vectors from an encoder tuned to the classes."""

from dataclasses import replace
from typing import Any

import numpy as np
from torch import Tensor

from bolt_core.arrays import Floats, Ints
from bolt_core.predictions import OpenSetPrediction
from bolt_core.training_set import Labelled, TrainingSet
from bolt_encoders.features import Features
from bolt_encoders.training.sampling import shuffled
from bolt_encoders.training.tokens import Tokens
from bolt_encoders.training.top_tuning import TopTuner, TwoEncoders, class_loss
from bolt_encoders.training.trainer import training
from bolt_encoders.training.tuned import TunedEncoder
from bolt_encoders.vectors import class_by_class
from bolt_ostc.fast import OstcFast
from bolt_ostc.held_out import held_out_folds
from bolt_ostc.options import TunedSettings
from bolt_ostc.ridge_classifier import Scores

_TEXTS_IN_AN_OUTLIER = 4
_SCALE = 20.0


class OstcTuned(OstcFast[TunedSettings], TwoEncoders[TunedSettings, OpenSetPrediction]):
    """`ostc-fast` with a second set of vectors, from an encoder that is tuned to the classes.

    1. It holds out a fifth of the rows, at most 500, each with its near-duplicates. They are
       spread from the least typical of their class to the most.
    2. It tunes the top `layers` blocks of a copy of the encoder on the rest, without dropout, for
       two epochs or 40 updates, whichever is more. Past `tokens` tokens, it tunes on a sample. The
       loss is a large-margin cosine loss, whose class directions start at the class means.
       `outliers` adds texts of no class, each spliced from the tokens of several.
    3. It fits `ostc-fast` on every row, with the tuned vectors joined to the frozen ones. Tuning
       forgets whatever does not tell the known classes apart, and the frozen vectors keep it.
    4. It gives `nearness` a fixed weight in the score, because a classifier alone cannot tell a
       text between two known classes from a text that is far from all of them.
    5. It places the threshold among the held-out rows' scores. With fewer than 100 of them, the
       steps are repeated on other fifths, for their scores alone.

    It needs a transformer and the extra `train`. A fit takes far longer than that of `ostc-fast`,
    and a prediction runs two encoders. On short requests it gains most where labels are few, and
    little or nothing where each class has a hundred rows.
    """

    trains = True

    def fit_features(self, data: TrainingSet, features: Features) -> None:
        rows = self.training_rows(data, features)
        labelled = Labelled(rows.features.texts, rows.labels)
        held_out = []
        for is_held_out in held_out_folds(rows.features.vectors, rows.labels, rows.templates)[::-1]:
            order = class_by_class(np.flatnonzero(~is_held_out), rows.labels)
            tuned, used, self.details["training"] = self._tune(labelled.take(order), data.n_known)
            is_learned = np.isin(rows.templates, rows.templates[order[:used]])
            joined = self.with_tuned(rows.features, tuned.encode(labelled.texts))
            held_out.append(self.fit_classifier(replace(rows, features=joined), is_learned))
        self.adopt(tuned)
        _, truths, scores = zip(*held_out, strict=True)
        pooled = Scores(*map(np.concatenate, zip(*scores, strict=True)))
        self.calibrate(rows, np.concatenate(truths), pooled)

    def scores(self, features: Features) -> Scores:
        return super().scores(self._joined(features))

    def embed_features(self, features: Features) -> Floats:
        return super().embed_features(self._joined(features))

    def _joined(self, features: Features) -> Features:
        return self.with_tuned(features, self.tuned.encode(features.texts))

    def _tune(self, rows: Labelled, unknown: int) -> tuple[TunedEncoder, int, dict[str, Any]]:
        """The tuned encoder, how many of the rows it has learned, and the trainer's report."""
        settings = self.settings
        with training(self.encoder, self.seed, type(self), settings, rows) as trainer:
            tuner = TopTuner(self.encoder, settings, rows.texts)
            head = tuner.class_head(rows.labels[: tuner.count], unknown + 1)

            def loss(members: Ints, rng: np.random.Generator) -> Tensor:
                count = int(settings.outliers * len(members))
                texts = [tuner.tokens.span(row) for row in members]
                texts += [outlier(tuner.tokens, rng) for _ in range(count)]
                labels = np.concatenate([rows.labels[members], np.full(count, unknown)])
                return class_loss(head(tuner.model(tuner.tokens.picked(texts))), labels, _SCALE)

            tuned = tuner.train(trainer, head, shuffled(tuner.count, settings.batch_size), loss)
        return tuned, tuner.count, trainer.report


def outlier(tokens: Tokens, rng: np.random.Generator) -> Ints:
    """The positions of a text of no class: a few tokens from each of several texts."""
    spans = [tokens.span(row) for row in rng.integers(len(tokens), size=_TEXTS_IN_AN_OUTLIER)]
    inner = np.concatenate([span[1:-1] for span in spans])
    chosen = np.sort(rng.permutation(len(inner))[: len(inner) // len(spans)])
    return np.concatenate([spans[0][:1], inner[chosen], spans[0][1:][-1:]])
