"""`gcd-tuned`: `gcd-fast`, then an encoder tuned to its neighbours, then `gcd-fast` again."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from torch import Tensor

from bolt_core.arrays import Flags, Floats, Ints
from bolt_core.building import create_encoder
from bolt_core.predictions import NONE, ClusterPrediction
from bolt_core.training_set import TrainingSet
from bolt_encoders.features import Features
from bolt_encoders.neighbours import nearest_others, neighbour_walk
from bolt_encoders.training.losses import contrastive
from bolt_encoders.training.sampling import shuffled
from bolt_encoders.training.tensors import on_device
from bolt_encoders.training.tokens import Tokens
from bolt_encoders.training.top_tuning import TopTuner, TwoEncoders, class_loss
from bolt_encoders.training.trainer import training
from bolt_encoders.training.tuned import as_transformer
from bolt_encoders.transformer.encoder import TransformerEncoder
from bolt_gcd.fast import GcdFast
from bolt_gcd.options import TunedSettings
from bolt_gcd.published.contrast import random_neighbours
from bolt_gcd.smoothing import neighbour_count, smooth

_TEMPERATURE, _WEIGHT_OF_LABELS, _DROPPED_TOKENS = 0.07, 2.0, 0.15
_SCALE = 10.0
# A smaller model learns from the larger one's neighbours in a fraction of the time.
_STUDENTS = {"mpnet": "minilm"}


class GcdTuned(GcdFast[TunedSettings], TwoEncoders[TunedSettings, ClusterPrediction]):
    """`gcd-fast` with further vectors, from a transformer that is briefly tuned to your texts.

    1. `gcd-fast` runs, and each text's ten nearest neighbours are found in the space that it
       learned. A class count that was not given is estimated here.
    2. The top two blocks of a transformer are tuned with a contrastive loss, which draws a text to
       its neighbours while 15% of the tokens are left out. Two labelled texts attract only if their
       labels agree, and labelled texts add a large-margin cosine loss.
    3. `gcd-fast` runs again, on the frozen and tuned vectors together. The frozen ones stay because
       tuning forgets whatever its loss does not ask for. A prediction therefore runs two encoders.

    The default encoder for English is `mpnet`. What is tuned is then `minilm`, which is much
    quicker to train. With any other encoder, a copy of that one is tuned unless `student` names
    another. Tuning on the first clusters themselves would only give the same clusters back.
    """

    trains = True

    #: Its location and revision, unless it is the encoder itself.
    student_: tuple[str, str] | None = None
    #: The tuned encoder's vectors of the texts that were clustered. Not saved.
    _pool_vectors: Mapping[str, Floats] = {}

    @property
    def student(self) -> TransformerEncoder:
        own = as_transformer(self.encoder)
        if self.student_ is None:
            return own
        name, revision = self.student_
        settings = replace(own.settings, revision=revision, prompt=None)
        return as_transformer(create_encoder(name, settings.as_dict(), own.language))

    def fit_pool(
        self, data: TrainingSet, features: Features, labels: Ints, rng: np.random.Generator
    ) -> int:
        self._choose_student()
        count, texts = super().fit_pool(data, features, labels, rng), features.texts
        links = neighbour_count(len(texts), count)
        smoothed = smooth(self.rows_, neighbour_walk(self.rows_, links))
        order = rng.permutation(len(texts))
        self._tune([texts[row] for row in order], labels[order], smoothed[order], count)
        vectors = self.tuned.encode(texts)
        self._pool_vectors = dict(zip(texts, vectors, strict=True))
        return self.cluster(self.with_tuned(features, vectors), labels, count, rng)

    def embed_features(self, features: Features) -> Floats:
        others = [text for text in features.texts if text not in self._pool_vectors]
        encoded = self.tuned.encode(others) if others or not len(features) else ()
        found = {**self._pool_vectors, **dict(zip(others, encoded, strict=True))}
        vectors = np.array([found[text] for text in features.texts] or encoded)
        return super().embed_features(self.with_tuned(features, vectors))

    def _choose_student(self) -> None:
        own, wanted = as_transformer(self.encoder).name, self.settings.student
        name = _STUDENTS.get(own, own) if wanted == "auto" else wanted
        self.student_ = None
        if name != own:
            source = as_transformer(create_encoder(name, language=self.encoder.language)).source
            self.student_ = (source.location, source.revision)
            self.details["student"] = name

    def _tune(self, texts: list[str], labels: Ints, smoothed: Floats, count: int) -> None:
        settings, student = self.settings, self.student
        inputs = (type(self), settings, self.encoder.pinned(), texts, labels, count)
        with training(student, self.seed, *inputs) as trainer:
            tuner = TopTuner(student, settings, texts)
            rows, device = tuner.count, trainer.device
            most = min(settings.neighbours, neighbour_count(rows, count))
            neighbours = nearest_others(smoothed[:rows], max(most, 1))[0]
            is_labelled = labels != NONE
            head = tuner.class_head(labels[: tuner.count], count)

            def loss(batch: Ints, rng: np.random.Generator) -> Tensor:
                partners = random_neighbours(neighbours[batch], rng)
                both = np.concatenate([batch, partners])
                vectors = tuner.model(thinned(tuner.tokens, both, rng))
                together = on_device(belong_together(both, neighbours, labels), device)
                total = contrastive(vectors, together, _TEMPERATURE)
                if len(known := np.flatnonzero(is_labelled[both])):
                    cosines = head(vectors[on_device(known, device)])
                    weight = _WEIGHT_OF_LABELS * len(known) / len(both)
                    total = total + weight * class_loss(cosines, labels[both[known]], _SCALE)
                return total

            def batches(rng: np.random.Generator) -> list[Ints]:
                # Each row brings a partner, so a quarter of them reads half of the texts.
                epoch = shuffled(rows, settings.batch_size)(rng)
                return epoch[: -(-len(epoch) // 4)]

            self.adopt(tuner.train(trainer, head, batches, loss))
        self.details["training"] = trainer.report


def belong_together(rows: Ints, neighbours: Ints, labels: Ints) -> Flags:
    """Which pairs of rows attract: neighbours, unless two labels settle it."""
    is_near = (neighbours[rows][:, :, None] == rows).any(axis=1) | (rows[:, None] == rows)
    own = labels[rows]
    are_labelled = (own[:, None] != NONE) & (own != NONE)
    together: Flags = np.where(are_labelled, own[:, None] == own, is_near | is_near.T)
    return together


def thinned(tokens: Tokens, rows: Ints, rng: np.random.Generator) -> Tokens:
    """The rows with a few of their inner tokens left out."""
    spans = []
    for span in map(tokens.span, rows):
        is_kept = rng.random(len(span)) > _DROPPED_TOKENS
        is_kept[[0, -1]] = True
        spans.append(span[is_kept])
    return tokens.picked(spans)
