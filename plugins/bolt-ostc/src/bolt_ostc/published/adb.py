"""ADB: a sphere around each class, whose radius balances the rows inside and outside it."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor, nn
from torch.nn import functional

from bolt_core import OpenSetPrediction, TrainingSet
from bolt_core.arrays import Floats, Ints
from bolt_encoders.training.loop import Stage
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.sampling import shuffled
from bolt_encoders.training.supervised import Examples, accuracy, macro_f1_of, train_classifier
from bolt_encoders.training.tensors import on_device
from bolt_encoders.training.trainer import Trainer
from bolt_encoders.vectors import class_means
from bolt_ostc.published.network_method import Shape
from bolt_ostc.published.options import AdbSettings
from bolt_ostc.published.tuning_method import TuningMethod, examples
from bolt_ostc.scorers.spheres import Spheres, decide_by_distance


class AdbHead(nn.Module):
    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.features = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Dropout(0.1))
        self.output = nn.Linear(width, classes)

    def forward(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        features = self.features(vectors)
        return features, self.output(features)


def classifier_plan(settings: AdbSettings) -> Plan:
    return Plan.of(settings, warm_up=0.1, weight_decay=0.01, bias_correction=False)


def learn_spheres(
    trainer: Trainer, settings: AdbSettings, train: Examples, dev: Examples
) -> Spheres:
    """Centres are the means of fixed features. Only the radii are trained."""
    count = int(train.labels.max()) + 1
    centres = class_means(np.asarray(train.inputs), train.labels, count)
    device_centres = on_device(centres, trainer.device)
    dev_distances = cdist(dev.inputs, centres)
    start = np.random.default_rng(trainer.seed).standard_normal(count, dtype=np.float32)
    model = nn.ParameterList([torch.as_tensor(start)])

    def radii() -> Floats:
        return functional.softplus(model[0]).detach().cpu().numpy()

    def boundary_loss(rows: Ints) -> Tensor:
        features, labels = train.batch(rows, trainer.device)
        features = functional.dropout(features, settings.radius_dropout)
        distances = torch.linalg.vector_norm(features - device_centres[labels], dim=1)
        return functional.l1_loss(functional.softplus(model[0])[labels], distances)

    stage = Stage(
        name="radii",
        model=model,
        plan=Plan.of(settings, learning_rate=settings.radius_rate, later_ties=True),
        batches=shuffled(len(train), settings.batch_size),
        loss=boundary_loss,
        dev_score=lambda: macro_f1_of(decide_by_distance(dev_distances, radii()).label, dev.labels),
    )
    trainer.train(stage, dev_rows=len(dev))
    return Spheres(centres, radii())


class Adb(TuningMethod[AdbSettings, AdbHead]):
    spheres_: Spheres

    def new_network(self, shape: Shape) -> AdbHead:
        return AdbHead(shape.width, shape.classes)

    def learn(self, data: TrainingSet, trainer: Trainer) -> None:
        settings = self.settings
        transformer = self.trainable("mean", max_length=512, trains=settings.layers)
        self.start_network(Shape(transformer.width, data.n_known))
        train_classifier(
            trainer,
            nn.Sequential(transformer, self.network),
            classifier_plan(settings),
            examples(transformer, data.train),
            batch_size=settings.batch_size,
            dev=examples(transformer, data.dev),
            dev_score=accuracy,
        )
        self.adopt(transformer.tuned())
        train, dev = (
            Examples(self.outputs(rows.texts).features, rows.labels)
            for rows in (data.train, data.dev)
        )
        self.spheres_ = learn_spheres(trainer, settings, train, dev)

    def predict(self, texts: Sequence[str]) -> OpenSetPrediction:
        return self.spheres_.predict(self.outputs(texts).features)
