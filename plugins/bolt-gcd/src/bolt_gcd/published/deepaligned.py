"""DeepAligned: k-means gives pseudo-labels, whose ids stay put so that one head can learn them."""

import numpy as np
from sklearn.metrics import silhouette_score
from torch import Tensor, nn
from torch.nn import functional

from bolt_core.arrays import Floats, Ints
from bolt_encoders.training.loop import Stage
from bolt_encoders.training.sampling import shuffled
from bolt_gcd.published.clustering import aligned
from bolt_gcd.published.discovery import Discovery, Memory
from bolt_gcd.published.features import ClassHead, Feature
from bolt_gcd.published.method import TwoStageMethod
from bolt_gcd.published.options import DeepAlignedSettings

_MOST_SILHOUETTE_ROWS = 5_000


def silhouette(features: Floats, clusters: Ints) -> float:
    """The silhouette score of a sample of the rows, or 0 where it is undefined."""
    step = -(-len(features) // _MOST_SILHOUETTE_ROWS)
    features, clusters = features[::step], clusters[::step]
    is_defined = 1 < len(np.unique(clusters)) < len(clusters)
    return float(silhouette_score(features, clusters)) if is_defined else 0.0


class DeepAligned(TwoStageMethod[DeepAlignedSettings]):
    feature = Feature("mean", dense=True)
    language_model = "none"
    bias_correction = False

    def learn(self, run: Discovery, projection: nn.Module) -> None:
        model = nn.Sequential(run.network, ClassHead(self.width_, run.count))
        centres, pseudo_labels = run.kmeans(run.features())

        def recluster() -> float:
            features = run.features()
            centres[:], pseudo_labels[:] = aligned(run.kmeans(features), centres)
            return silhouette(features, pseudo_labels)

        def loss(rows: Ints) -> Tensor:
            return functional.cross_entropy(
                model(run.tokens[rows]), run.tensor(pseudo_labels[rows])
            )

        run.trainer.train(
            Stage(
                name="clusters",
                model=model,
                plan=self.plan,
                batches=shuffled(len(run.texts), self.settings.batch_size),
                loss=loss,
                dev_score=recluster,
                memory=Memory(centres, pseudo_labels),
            )
        )
