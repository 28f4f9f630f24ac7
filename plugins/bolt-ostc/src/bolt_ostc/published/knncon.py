"""KNNCon: a text is drawn to its nearest keys of the same class, not to the whole class."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import get_ema_multi_avg_fn

from bolt_core import NONE, TrainingSet
from bolt_core.arrays import Ints
from bolt_encoders.training.loop import Stage
from bolt_encoders.training.losses import log_sum_exp, mean_over_positives
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.sampling import classmates, shuffled
from bolt_encoders.training.supervised import macro_f1, scoring
from bolt_encoders.training.trainer import Trainer
from bolt_encoders.training.transformer import TrainableTransformer
from bolt_ostc.published.network_method import Shape
from bolt_ostc.published.options import KnnConSettings
from bolt_ostc.published.scored_method import ScoredMethod
from bolt_ostc.published.tuning_method import TuningMethod, examples

_KEYS_AN_ANCHOR, _DROPOUT = 3, 0.1


def _head(width: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Dropout(_DROPOUT),
        nn.Linear(width, width),
        nn.Tanh(),
        nn.Dropout(_DROPOUT),
        nn.Linear(width, outputs),
    )


class KnnConHead(nn.Module):
    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.output = _head(width, classes)

    def forward(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        return vectors, self.output(vectors)


class KeyQueue(nn.Module):
    """The latest keys. A slot that was never filled has the label `NONE`."""

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.keys = nn.Buffer(torch.zeros(size, width))
        self.labels = nn.Buffer(torch.full((size,), NONE))
        self.added = nn.Buffer(torch.tensor(0))

    def add(self, keys: Tensor, labels: Tensor) -> None:
        size = len(self.keys)
        keys, labels = keys[-size:], labels[-size:]
        slots = (self.added + torch.arange(len(keys), device=keys.device)) % size
        self.keys.index_copy_(0, slots, keys)
        self.labels.index_copy_(0, slots, labels)
        self.added.add_(len(keys))


class MomentumKeys(nn.Module):
    """A slowly following copy of `leader`, and the queue that it fills."""

    def __init__(
        self, leader: nn.Module, copy: nn.Module, queue: KeyQueue, momentum: float
    ) -> None:
        super().__init__()
        copy.load_state_dict(leader.state_dict())
        self.encoder, self.queue = copy.requires_grad_(False).train(), queue
        pairs = zip(copy.parameters(), leader.parameters(), strict=True)
        self._moving = [(own, led) for own, led in pairs if led.requires_grad]
        self._average = get_ema_multi_avg_fn(momentum)

    def follow(self) -> None:
        own, led = map(list, zip(*self._moving, strict=True))
        self._average(own, led, 0)


def knn_contrastive(
    queries: Tensor, labels: Tensor, queue: KeyQueue, positives: int, temperature: float
) -> Tensor:
    logits = queries @ queue.keys.T / temperature
    is_same = labels[:, None] == queue.labels
    nearest = logits.masked_fill(~is_same, -torch.inf).topk(min(positives, len(queue.keys))).indices
    negatives = log_sum_exp(logits, ~is_same & (queue.labels != NONE))
    # -log(w / (w + sum of negatives)), for each positive's w.
    costs = functional.softplus(negatives[:, None] - logits.gather(1, nearest))
    return mean_over_positives(costs, is_same.gather(1, nearest))


class KnnCon(TuningMethod[KnnConSettings, KnnConHead], ScoredMethod[KnnConSettings, KnnConHead]):
    def new_network(self, shape: Shape) -> KnnConHead:
        return KnnConHead(shape.width, shape.classes)

    def learn(self, data: TrainingSet, trainer: Trainer) -> None:
        settings, device = self.settings, trainer.device
        transformer = self.trainable("pooler", max_length=128, trains="blocks")
        width = transformer.width
        self.start_network(Shape(width, data.n_known))
        train, dev = examples(transformer, data.train), examples(transformer, data.dev)
        classifier = nn.Sequential(transformer, self.network)
        projection = _head(width, width).to(device)
        follower = TrainableTransformer(transformer.encoder)
        # On MPS, torch's fused attention refuses dropout where no gradient is taken.
        follower.network.backbone.set_attn_implementation("eager")
        keys = MomentumKeys(
            nn.Sequential(transformer, projection),
            nn.Sequential(follower, _head(width, width).to(device)),
            KeyQueue(settings.queue, width),
            settings.momentum,
        )

        def batches(rng: np.random.Generator) -> list[tuple[Ints, Ints]]:
            mates = classmates(train.labels, _KEYS_AN_ANCHOR, rng)
            anchors = shuffled(len(train), settings.batch_size)(rng)
            return [(rows, mates[rows].ravel()) for rows in anchors]

        def loss(batch: tuple[Ints, Ints]) -> Tensor:
            (tokens, labels), (mates, mate_labels) = (train.batch(rows, device) for rows in batch)
            keys.queue.add(functional.normalize(keys.encoder(mates)), mate_labels)
            features, logits = classifier(tokens)
            queries = functional.normalize(projection(features))
            contrast = knn_contrastive(
                queries, labels, keys.queue, settings.positives, settings.temperature
            )
            return torch.lerp(functional.cross_entropy(logits, labels), contrast, settings.contrast)

        stage = Stage(
            name="classifier",
            model=nn.ModuleList([classifier, projection]),
            plan=Plan.of(settings, warm_up=0.1, weight_decay=1e-4, clip_norm=0.25),
            batches=batches,
            loss=loss,
            dev_score=scoring(classifier, dev, macro_f1, device),
            after_update=keys.follow,
            memory=keys,
        )
        trainer.train(stage, dev_rows=len(dev))
        self.adopt(transformer.tuned())
        self.calibrate(data)
