"""AB: a sphere around each class, whose radius reaches part of the way to the other classes."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor, nn
from torch.nn import functional

from bolt_core import OpenSetPrediction, TrainingSet
from bolt_core.arrays import Floats, Ints
from bolt_encoders.training.heads import CosineHead, glorot_linear
from bolt_encoders.training.losses import large_margin_cosine
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.supervised import Examples, train_classifier
from bolt_encoders.training.trainer import Trainer
from bolt_encoders.vectors import class_means, unit
from bolt_ostc.published.network_method import NetworkMethod, Shape
from bolt_ostc.published.options import AbSettings
from bolt_ostc.scorers.spheres import Spheres

_LAYERS, _DROPOUT, _RADIUS_STEP = 3, 0.1, 0.01


class MetricNetwork(nn.Module):
    def __init__(self, width: int, classes: int, layers: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(
                nn.Sequential(glorot_linear(width, width), nn.ReLU(), nn.Dropout(_DROPOUT))
                for _ in range(layers)
            )
        )
        self.cosines = CosineHead(width, classes)

    def forward(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        features = functional.normalize(self.layers(functional.normalize(vectors)))
        return features, self.cosines(features)


def adaptive_radii(distances: Floats, labels: Ints, alpha: float) -> Floats:
    """(a + alpha * b) / (1 + alpha), for mean distances a to own rows and b to all others."""
    is_own = labels[:, None] == np.arange(distances.shape[1])
    own, others = distances.mean(axis=0, where=is_own), distances.mean(axis=0, where=~is_own)
    steps = (own + alpha * others) / (1 + alpha) / _RADIUS_STEP
    radii: Floats = np.floor(steps.round(9)) * _RADIUS_STEP
    return radii


class Ab(NetworkMethod[AbSettings, MetricNetwork]):
    spheres_: Spheres

    def new_network(self, shape: Shape) -> MetricNetwork:
        layers = _LAYERS if self.settings.metric_learning else 0
        return MetricNetwork(shape.width, shape.classes, layers)

    def learn(self, data: TrainingSet, trainer: Trainer) -> None:
        settings, labels = self.settings, data.train.labels
        self.encoder.fit(data.train.texts)
        vectors = self.encoder.encode(data.train.texts)
        # Loading the encoder may have drawn random numbers, unless its vectors were cached.
        torch.manual_seed(self.seed)
        self.start_network(Shape(vectors.shape[1], data.n_known))
        if settings.metric_learning:
            train_classifier(
                trainer,
                self.network,
                Plan.of(settings),
                Examples(vectors, labels),
                batch_size=settings.batch_size,
                loss=partial(large_margin_cosine, scale=settings.scale, margin=settings.margin),
            )
        features = self.outputs(data.train.texts).features
        centres = unit(class_means(features, labels, data.n_known))
        radii = adaptive_radii(cdist(features, centres), labels, settings.alpha)
        self.spheres_ = Spheres(centres, radii)

    def predict(self, texts: Sequence[str]) -> OpenSetPrediction:
        return self.spheres_.predict(self.outputs(texts).features)
