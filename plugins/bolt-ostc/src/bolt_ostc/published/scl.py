"""SCL: supervised contrast between clean and adversarial views, then a classifier."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from bolt_core import TrainingSet
from bolt_core.arrays import Ints
from bolt_encoders.training.heads import final_states
from bolt_encoders.training.loop import Stage
from bolt_encoders.training.losses import contrastive
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.sampling import shuffled
from bolt_encoders.training.supervised import macro_f1, train_classifier
from bolt_encoders.training.token_vectors import TokenVectors
from bolt_encoders.training.tokens import Tokens
from bolt_encoders.training.trainer import Trainer
from bolt_ostc.published.network_method import Shape
from bolt_ostc.published.options import SclSettings
from bolt_ostc.published.scored_method import ScoredMethod
from bolt_ostc.published.word_method import WordMethod

_HIDDEN, _DROPOUT = 128, 0.5


class SclNetwork(nn.Module):
    def __init__(self, embed: TokenVectors, classes: int) -> None:
        super().__init__()
        self.embed = embed.requires_grad_(False)
        self.dropout = nn.Dropout(_DROPOUT)
        self.gru = nn.GRU(embed.width, _HIDDEN, bidirectional=True)
        self.output = nn.Linear(2 * _HIDDEN, classes)

    def forward(self, batch: Tokens) -> tuple[Tensor, Tensor]:
        return self.read(self.embed(batch), batch.lengths)

    def read(self, vectors: Tensor, lengths: Ints) -> tuple[Tensor, Tensor]:
        features = final_states(self.gru, self.dropout(vectors), lengths)
        return features, self.output(features)


def adversarial_view(vectors: Tensor, loss: Tensor, distance: float) -> Tensor:
    """Each token moved by `distance` in the direction that raises `loss` fastest."""
    (gradient,) = torch.autograd.grad(loss, vectors, retain_graph=True)
    # Far from where a text is decided, gradients are too small to square in float32.
    gradient = gradient / gradient.abs().amax(dim=2, keepdim=True).clamp(min=1e-37)
    return vectors.detach() + distance * functional.normalize(gradient, dim=2)


def two_view_loss(clean: Tensor, adversarial: Tensor, labels: Tensor, temperature: float) -> Tensor:
    both = labels.repeat(2)
    return contrastive(torch.cat([clean, adversarial]), both[:, None] == both, temperature)


class Scl(WordMethod[SclSettings, SclNetwork], ScoredMethod[SclSettings, SclNetwork]):
    max_length = 64

    def new_network(self, shape: Shape) -> SclNetwork:
        return SclNetwork(self.embed, shape.classes)

    def learn(self, data: TrainingSet, trainer: Trainer) -> None:
        settings = self.settings
        train, dev = self.start_words(data)
        plan = partial(Plan.of, settings, weight_decay=1e-4, decoupled=False, clip_norm=0.25)
        trainer.train(
            Stage(
                name="features",
                model=self.network,
                plan=plan(),
                batches=shuffled(len(train), settings.batch_size),
                loss=lambda rows: self._contrastive_loss(*train.batch(rows, trainer.device)),
            )
        )
        train_classifier(
            trainer,
            self.network,
            plan(epochs=settings.classifier_epochs),
            train,
            batch_size=settings.batch_size,
            dev=dev,
            dev_score=macro_f1,
        )
        self.calibrate(data, settings.threshold_from)

    def _contrastive_loss(self, batch: Tokens, labels: Tensor) -> Tensor:
        vectors = self.embed(batch).requires_grad_()
        clean, logits = self.network.read(vectors, batch.lengths)
        error = functional.cross_entropy(logits, labels)
        moved = adversarial_view(vectors, error, self.settings.perturbation)
        adversarial, _ = self.network.read(moved, batch.lengths)
        return two_view_loss(clean, adversarial, labels, self.settings.temperature)
