"""DyEn: every layer classifies and rejects, and the first label with enough votes wins."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from bolt_core import NONE, Calibration, OpenSetPrediction, TrainingSet
from bolt_core.arrays import Floats, Ints
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.supervised import accuracy, train_classifier
from bolt_encoders.training.trainer import Trainer
from bolt_ostc.calibration import BudgetedMethod, calibration_scores
from bolt_ostc.published.network_method import Shape
from bolt_ostc.published.options import DyEnSettings
from bolt_ostc.published.tuning_method import TuningMethod, examples
from bolt_ostc.scorers.scorer import Outputs, Scorer

_QUORUM_GROWTH = 0.75


class LayerHeads(nn.Module):
    """A classifier for each layer. Its features and logits are (text, layer, column)."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        layers = range(shape.layers)
        self.hidden = nn.ModuleList(nn.Linear(shape.width, shape.width) for _ in layers)
        self.dropout = nn.Dropout(0.1)
        self.output = nn.ModuleList(nn.Linear(shape.width, shape.classes) for _ in layers)

    def forward(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        features = _each(self.hidden, vectors.unflatten(1, (len(self.hidden), -1))).tanh()
        return features, _each(self.output, self.dropout(features))


def _each(heads: nn.ModuleList, layers: Tensor) -> Tensor:
    return torch.stack([head(x) for head, x in zip(heads, layers.unbind(1), strict=True)], dim=1)


def ensemble_loss(logits: Tensor, labels: Tensor, diversity: float) -> Tensor:
    """Every layer's error, less its cross-entropy from the earlier layer that is most like it."""
    rows, layers, _ = logits.shape
    log_p = logits.log_softmax(dim=2)
    errors = functional.nll_loss(log_p.flatten(0, 1), labels.repeat_interleave(layers)) * layers
    between = -torch.einsum("bjc,blc->jl", log_p.exp(), log_p) / rows
    is_earlier = torch.ones_like(between, dtype=torch.bool).triu(1)
    return errors - diversity * between.masked_fill(~is_earlier, torch.inf)[:, 1:].amin(0).sum()


def deciding_layers(votes: Ints, quorum: float) -> Ints:
    """For (text, layer) votes, the first layer whose own vote has a quorum so far, or the last."""
    so_far = np.tril(votes[:, :, None] == votes[:, None, :]).sum(axis=2)
    decides = so_far >= quorum * np.arange(1, votes.shape[1] + 1) ** _QUORUM_GROWTH
    decides[:, -1] = True
    layers: Ints = decides.argmax(axis=1)
    return layers


def _by_layer(outputs: Outputs) -> list[Outputs]:
    return list(map(Outputs, outputs.features.swapaxes(0, 1), outputs.logits.swapaxes(0, 1)))


class DyEn(TuningMethod[DyEnSettings, LayerHeads], BudgetedMethod[DyEnSettings]):
    scorers_: list[Scorer]
    known_layer_scores_: Floats

    def new_network(self, shape: Shape) -> LayerHeads:
        return LayerHeads(shape)

    def learn(self, data: TrainingSet, trainer: Trainer) -> None:
        settings = self.settings
        transformer = self.trainable("layers", max_length=128, trains="all")
        depth = transformer.depth
        self.start_network(Shape(transformer.width // depth, data.n_known, depth))
        train_classifier(
            trainer,
            nn.Sequential(transformer, self.network),
            Plan.of(settings, warm_up=0.1, clip_norm=0.25),
            examples(transformer, data.train),
            batch_size=settings.batch_size,
            loss=partial(ensemble_loss, diversity=settings.diversity),
            dev=examples(transformer, data.dev),
            dev_score=accuracy,
        )
        self.adopt(transformer.tuned())
        self._calibrate(data)

    def predict(self, texts: Sequence[str]) -> OpenSetPrediction:
        outputs = self.outputs(texts)
        return self._vote(
            outputs.logits, self._layer_scores(outputs), self.calibration_.false_reject
        )

    def _calibrate(self, data: TrainingSet) -> None:
        train, dev = self.outputs(data.train.texts), self.outputs(data.dev.texts)
        layers = _by_layer(train)
        self.scorers_ = [
            Scorer.fit(self.settings.score, each, data.train.labels) for each in layers
        ]
        self.known_layer_scores_ = known = calibration_scores(
            self._layer_scores(dev),
            lambda: np.column_stack([*map(Scorer.training_scores, self.scorers_, layers)]),
            self.details,
        )
        logits = np.concatenate([dev.logits, train.logits])[: len(known)]
        budget = self.settings.false_reject
        self.calibration_ = Calibration(self._vote(logits, known, budget).score, budget)

    def _layer_scores(self, outputs: Outputs) -> Floats:
        layers = zip(self.scorers_, _by_layer(outputs), strict=True)
        return np.column_stack([scorer(layer) for scorer, layer in layers])

    def _vote(self, logits: Floats, scores: Floats, budget: float) -> OpenSetPrediction:
        known = self.known_layer_scores_
        thresholds = [Calibration(layer, budget).threshold for layer in known.T]
        votes = np.where(scores > thresholds, NONE, logits.argmax(axis=2))
        deciding = np.arange(len(votes)), deciding_layers(votes, self.settings.quorum)
        median, high = np.quantile(known, [0.5, 0.95], axis=0, method="weibull")
        scaled = (scores - median) / np.maximum(high - median, 1e-9)
        return OpenSetPrediction(
            logits[deciding].argmax(axis=1),
            votes[deciding] == NONE,
            scaled[deciding],
            logits[deciding],
        )
