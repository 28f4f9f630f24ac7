"""BED's ADB: triplet learning on frozen vectors, then a sphere around each class."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from bolt_biencoder.options import AdbSettings
from bolt_biencoder.unknown_rows import with_unknown_class
from bolt_core import OpenSetPrediction, TrainingSet
from bolt_core.arrays import Floats
from bolt_encoders.training.heads import dense_stack, glorot_linear
from bolt_encoders.training.losses import distances_between
from bolt_encoders.training.trainer import Trainer
from bolt_ostc.published.ab import SphereMethod
from bolt_ostc.published.network_method import Shape
from bolt_ostc.scorers.spheres import Spheres

_KEPT_LAYERS, _DROPOUT, _MARGIN = 3, 0.1, 1.0


class TripletNetwork(nn.Module):
    """Returns the third layer's output, and the fourth's, which only the loss reads."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = dense_stack(width, _KEPT_LAYERS, _DROPOUT)
        self.projection = glorot_linear(width, width)

    def forward(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        features = self.layers(vectors)
        return functional.normalize(features), functional.normalize(self.projection(features))


def semi_hard_triplet_loss(vectors: Tensor, labels: Tensor) -> Tensor:
    """Each positive against the nearest negative beyond it, or the farthest if there is none."""
    distances = distances_between(vectors, vectors)
    is_same = labels[:, None] == labels
    negatives = distances.masked_fill(is_same, torch.inf).sort(dim=1).values
    last = (~is_same).sum(dim=1, keepdim=True) - 1
    beyond = torch.searchsorted(negatives.detach(), distances.detach(), right=True)
    # A row without negatives meets an infinite one, which costs nothing.
    costs = (_MARGIN + distances - negatives.gather(1, beyond.minimum(last).clamp(min=0))).relu()
    is_pair = is_same & ~torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    return (costs * is_pair).sum() / is_pair.sum().clamp(min=1)


def decide(spheres: Spheres, features: Floats, known_classes: int) -> OpenSetPrediction:
    """A text is also unknown if its nearest centre is that of the out-of-scope class."""
    answer = spheres.predict(features)
    assert answer.class_scores is not None
    known = answer.class_scores[:, :known_classes]
    is_unknown = answer.is_unknown | (answer.nearest >= known_classes)
    return OpenSetPrediction(known.argmax(axis=1), is_unknown, is_unknown.astype(float), known)


class Adb(SphereMethod[AdbSettings, TripletNetwork]):
    known_classes_: int

    def new_network(self, shape: Shape) -> TripletNetwork:
        return TripletNetwork(shape.width)

    def fit(self, data: TrainingSet) -> None:
        self.known_classes_ = data.n_known
        super().fit(with_unknown_class(data, self.settings))

    def learn(self, data: TrainingSet, trainer: Trainer) -> None:
        self.learn_spheres(data, trainer, semi_hard_triplet_loss, self.settings.alpha)

    def predict(self, texts: Sequence[str]) -> OpenSetPrediction:
        return decide(self.spheres_, self.outputs(texts).features, self.known_classes_)
