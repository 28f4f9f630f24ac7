"""AB: a sphere around each class, whose radius reaches part of the way to the other classes."""

from collections.abc import Sequence
from functools import partial

from torch import Tensor, nn
from torch.nn import functional

from bolt_core import OpenSetPrediction, TrainingSet
from bolt_encoders.training.heads import CosineHead, dense_stack
from bolt_encoders.training.losses import large_margin_cosine
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.supervised import Examples, Loss, train_classifier
from bolt_encoders.training.trainer import Trainer
from bolt_ostc.published.network_method import N, NetworkMethod, S, Shape
from bolt_ostc.published.options import AbSettings
from bolt_ostc.scorers.spheres import Spheres, adaptive_spheres

_LAYERS, _DROPOUT = 3, 0.1


class MetricNetwork(nn.Module):
    def __init__(self, width: int, classes: int, layers: int) -> None:
        super().__init__()
        self.layers = dense_stack(width, layers, _DROPOUT)
        self.cosines = CosineHead(width, classes)

    def forward(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        features = functional.normalize(self.layers(functional.normalize(vectors)))
        return features, self.cosines(features)


class SphereMethod(NetworkMethod[S, N]):
    """A method that learns a metric on frozen vectors, and draws a sphere around each class."""

    spheres_: Spheres

    def learn_spheres(
        self, data: TrainingSet, trainer: Trainer, loss: Loss | None, alpha: float
    ) -> None:
        """Without a `loss`, the network is not trained."""
        self.encoder.fit(data.train.texts)
        vectors = self.vectors(data.train.texts)
        rows = Examples(vectors, data.train.labels)
        self.start_network(Shape(vectors.shape[1], data.n_known))
        if loss:
            plan, size = Plan.of(self.settings), self.settings.batch_size
            train_classifier(trainer, self.network, plan, rows, batch_size=size, loss=loss)
        features = self.outputs(data.train.texts).features
        self.spheres_ = adaptive_spheres(features, rows.labels, data.n_known, alpha)


class Ab(SphereMethod[AbSettings, MetricNetwork]):
    def new_network(self, shape: Shape) -> MetricNetwork:
        layers = _LAYERS if self.settings.metric_learning else 0
        return MetricNetwork(shape.width, shape.classes, layers)

    def learn(self, data: TrainingSet, trainer: Trainer) -> None:
        settings = self.settings
        loss = partial(large_margin_cosine, scale=settings.scale, margin=settings.margin)
        self.learn_spheres(
            data, trainer, loss if settings.metric_learning else None, settings.alpha
        )

    def predict(self, texts: Sequence[str]) -> OpenSetPrediction:
        return self.spheres_.predict(self.outputs(texts).features)
