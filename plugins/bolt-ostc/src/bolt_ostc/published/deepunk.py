"""DeepUnk: a large-margin cosine loss makes classes compact enough for a density test."""

from functools import partial

from torch import Tensor, nn
from torch.nn import functional

from bolt_core import TrainingSet
from bolt_encoders.training.heads import CosineHead, final_states
from bolt_encoders.training.losses import large_margin_cosine
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.supervised import train_classifier
from bolt_encoders.training.token_vectors import TokenVectors
from bolt_encoders.training.tokens import Tokens
from bolt_encoders.training.trainer import Trainer
from bolt_ostc.published.network_method import Shape
from bolt_ostc.published.options import DeepUnkSettings
from bolt_ostc.published.scored_method import ScoredMethod
from bolt_ostc.published.word_method import WordMethod

_HIDDEN, _DROPOUT = 128, 0.5


class DeepUnkNetwork(nn.Module):
    def __init__(self, embed: TokenVectors, classes: int) -> None:
        super().__init__()
        self.embed = embed
        self.dropout = nn.Dropout(_DROPOUT)
        self.lstm = nn.LSTM(embed.width, _HIDDEN, bidirectional=True)
        self.cosines = CosineHead(2 * _HIDDEN, classes)

    def forward(self, batch: Tokens) -> tuple[Tensor, Tensor]:
        states = final_states(self.lstm, self.dropout(self.embed(batch)), batch.lengths)
        features = functional.normalize(self.dropout(states))
        return features, self.cosines(features)


class DeepUnk(
    WordMethod[DeepUnkSettings, DeepUnkNetwork], ScoredMethod[DeepUnkSettings, DeepUnkNetwork]
):
    max_length = 4096

    def new_network(self, shape: Shape) -> DeepUnkNetwork:
        return DeepUnkNetwork(self.embed, shape.classes)

    def learn(self, data: TrainingSet, trainer: Trainer) -> None:
        settings = self.settings
        train, dev = self.start_words(data)
        train_classifier(
            trainer,
            self.network,
            Plan.of(settings, clip_norm=5.0),
            train,
            batch_size=settings.batch_size,
            loss=partial(large_margin_cosine, scale=settings.scale, margin=settings.margin),
            dev=dev,
        )
        self.calibrate(data, settings.threshold_from)
