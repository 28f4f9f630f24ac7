"""DPN: every row is drawn to the prototypes, and rows of known clusters to the class means too."""

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from bolt_encoders.training.loop import Stage
from bolt_encoders.training.losses import distances_between
from bolt_gcd.metrics import normalised_mutual_information
from bolt_gcd.published.batching import Pair, paired_batches
from bolt_gcd.published.contrast import TEMPERATURE
from bolt_gcd.published.discovery import Discovery, Memory
from bolt_gcd.published.features import Feature
from bolt_gcd.published.method import TwoStageMethod
from bolt_gcd.published.options import DpnSettings

_MOMENTUM = 0.9


def decoupled_loss(
    features: Tensor, prototypes: Tensor, means: Tensor, is_known: Tensor, gamma: float
) -> Tensor:
    """Each row's soft distance to the prototypes, plus its soft angle to the means if known."""
    directions = functional.normalize(features)
    to_prototypes = directions @ functional.normalize(prototypes).T
    to_means = directions @ functional.normalize(means).T
    weights = (to_prototypes / TEMPERATURE).softmax(dim=1)
    distance = weights * distances_between(features, prototypes)
    angle = (to_means / TEMPERATURE).softmax(dim=1) * (1 - to_means)
    return distance.sum(dim=1) + gamma * is_known * angle.sum(dim=1)


class Dpn(TwoStageMethod[DpnSettings]):
    feature = Feature("cls", dense=True)
    language_model = "full-epochs"
    bias_correction = False

    def learn(self, run: Discovery, projection: nn.Module) -> None:
        settings, data = self.settings, run.data
        centres, clusters = run.cluster(run.features())
        prototypes, means = run.tensor(centres), run.tensor(run.class_means())

        def move_means(epoch: int) -> None:
            means.lerp_(run.tensor(run.class_means()), 1 - _MOMENTUM)

        def loss(batch: Pair) -> Tensor:
            rows, labelled = batch
            features = run.network(run.tokens[np.concatenate(batch)])
            is_known = run.tensor(clusters[rows] < data.n_known)
            pull = decoupled_loss(
                features[: len(rows)], prototypes, means, is_known, settings.gamma
            )
            logits = run.classifier(features[len(rows) :])
            return pull.mean() + functional.cross_entropy(logits, run.tensor(run.labels[labelled]))

        run.trainer.train(
            Stage(
                name="clusters",
                model=nn.ModuleList([run.network, run.classifier]),
                plan=self.plan,
                batches=paired_batches(len(run.texts), len(data.train), settings.batch_size),
                loss=loss,
                dev_score=run.dev_clustering(normalised_mutual_information),
                before_epoch=move_means,
                memory=Memory(means),
            )
        )
