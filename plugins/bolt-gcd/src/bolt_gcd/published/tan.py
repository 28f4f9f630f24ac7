"""TAN: prototypes borrow from nearby known classes, and rows are aligned with their prototype."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from bolt_encoders.training.loop import Stage
from bolt_gcd.metrics import accuracy, adjusted_rand_index, normalised_mutual_information
from bolt_gcd.published.batching import Pair, paired_batches
from bolt_gcd.published.contrast import two_view_contrast
from bolt_gcd.published.discovery import Discovery, Memory
from bolt_gcd.published.features import ClassHead, Feature
from bolt_gcd.published.method import TwoStageMethod
from bolt_gcd.published.options import TanSettings

_NEAREST_MEANS, _BORROWED = 5, 0.2
_LABELS_WEIGHT = 100


def calibrated(centres: Tensor, means: Tensor) -> Tensor:
    """Each centre, moved a fifth of the way to a blend of its nearest class means."""
    distances, nearest = torch.cdist(centres, means).topk(
        min(_NEAREST_MEANS, len(means)), largest=False
    )
    weights = (-distances / centres.shape[1] ** 0.5).softmax(dim=1)
    return centres.lerp((weights[:, :, None] * means[nearest]).sum(dim=1), _BORROWED)


class Tan(TwoStageMethod[TanSettings]):
    feature = Feature("cls", dense=True)
    language_model = "full-epochs"
    bias_correction = False

    def learn(self, run: Discovery, projection: nn.Module) -> None:
        known = run.data.n_known
        centres, clusters = run.cluster(run.features())
        means = run.tensor(run.class_means())
        prototypes = calibrated(run.tensor(centres), means)
        head = ClassHead(self.width_, run.count).to(run.trainer.device)
        head.weight.data[:known] = run.classifier.weight.data
        head.bias.data[:known] = run.classifier.bias.data

        def loss(batch: Pair) -> Tensor:
            rows, labelled = batch
            both, views = run.with_views(np.concatenate(batch), rows)
            features, of_labelled = both[: len(rows)], both[len(rows) :]
            own, labels = run.tensor(clusters[rows]), run.tensor(run.labels[labelled])
            to_prototype = (features - prototypes[own]).norm(dim=1)
            to_mean = (features - means[own.clamp(max=known - 1)]).norm(dim=1) * (own < known)
            total: Tensor = (
                (to_prototype + to_mean).mean()
                + two_view_contrast(features, views)
                + functional.cross_entropy(head(features), own)
                + _LABELS_WEIGHT * functional.cross_entropy(head(of_labelled), labels)
            )
            return total

        run.trainer.train(
            Stage(
                name="clusters",
                model=nn.ModuleList([run.network, head]),
                plan=self.plan,
                batches=paired_batches(
                    len(run.texts), len(run.data.train), self.settings.batch_size
                ),
                loss=loss,
                # The paper adds the H-score, which is 0 on a dev set without new classes.
                dev_score=run.dev_clustering(
                    accuracy, normalised_mutual_information, adjusted_rand_index
                ),
                before_epoch=lambda epoch: means.copy_(run.tensor(run.class_means())),
                memory=Memory(means),
            )
        )
