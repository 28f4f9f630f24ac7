"""The likelihood ratio (Gangal et al., AAAI 2020): how much likelier a text is as noise."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from bolt_biencoder.baselines.language_model import (
    LanguageModel,
    Sentences,
    bounded_tokens,
    bounded_vocabulary,
)
from bolt_biencoder.options import LikelihoodSettings
from bolt_biencoder.thresholds import Scored, ThresholdMethod
from bolt_core import BoltError, TrainingSet
from bolt_core.arrays import Ints
from bolt_core.protocol import hold_out_dev
from bolt_encoders.training.inference import infer
from bolt_encoders.training.loop import Stage
from bolt_encoders.training.options import LEAST_DEV_ROWS
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.sampling import shuffled
from bolt_encoders.training.tensors import (
    Weights,
    as_weights,
    assign,
    device_for,
    half_precision,
    mixed_precision,
)
from bolt_encoders.training.token_vectors import WordTable
from bolt_encoders.training.tokens import Tokens
from bolt_encoders.training.trainer import training
from bolt_encoders.training.vocabulary import Vocabulary, frequent_words
from bolt_encoders.training.word_vectors import WordEncoder

_MAIN_DROPOUT = 0.3


class ModelPair(nn.Module):
    def __init__(self, main: LanguageModel, background: LanguageModel) -> None:
        super().__init__()
        self.main, self.background = main, background

    def forward(self, batch: Tokens) -> tuple[Tensor, Tensor]:
        """ln p_background - ln p_main for each text, and the main model's loss a step."""
        sentences = Sentences.of(batch, self.main.words.table.weight.device)
        costs = self.main(sentences)
        return costs - self.background(sentences), costs / sentences.steps


class LikelihoodRatio(ThresholdMethod[LikelihoodSettings]):
    vocabulary_: Vocabulary
    word_width_: int
    weights_: Weights

    def fit(self, data: TrainingSet) -> None:
        if len(data.dev) < LEAST_DEV_ROWS:
            # Left to run, the model learns its texts by heart, and every other looks unknown.
            train, held_out = hold_out_dev(data.train)
            data = replace(data, train=train, dev=data.dev + held_out)
        super().fit(data)

    def fit_score(self, data: TrainingSet) -> None:
        if not isinstance(self.encoder, WordEncoder):
            raise BoltError(
                f"This method reads word vectors, not {self.encoder.name}. Use -e words."
            )
        words = frequent_words(data.train.texts, 1, self.settings.vocabulary)
        vectors, self.word_width_ = self.encoder.lookup(words)
        if not vectors:
            raise BoltError(f"No word of the training texts is in {self.encoder.origin}.")
        self.vocabulary_ = bounded_vocabulary(words)
        inputs = (type(self), self.settings, data.train, data.dev)
        with training(self.encoder, self.seed, *inputs) as trainer:
            self._models = self._new_models()
            self._models.main.words.start_from(vectors)
            self._models.background.words.start_from(vectors)
            trainer.train(self._stage(data, trainer.device), dev_rows=len(data.dev))
        self.weights_ = as_weights(self._models.state_dict())
        self.details.update({"training": trainer.report, "word-vectors": self.encoder.origin})

    def load(self, folder: Path) -> None:
        super().load(folder)
        self._models = self._new_models().to(device_for(self.encoder)).eval()
        assign(self._models, self.weights_)

    def score(self, texts: Sequence[str]) -> Scored:
        if not len(texts):
            return Scored.without_class(np.zeros(0))
        ratios, _ = infer(self._models, self._tokens(texts), device_for(self.encoder))
        return Scored.without_class(ratios.astype(np.float64))

    def _tokens(self, texts: Sequence[str]) -> Tokens:
        return bounded_tokens(self.vocabulary_, texts, self.settings.max_words)

    def _new_models(self) -> ModelPair:
        def model(width: int, dropout: float) -> LanguageModel:
            words = WordTable(self.vocabulary_, self.word_width_, settings.max_words)
            return LanguageModel(words, width, dropout)

        settings = self.settings
        return ModelPair(
            model(settings.width, _MAIN_DROPOUT),
            model(settings.background_width, settings.background_dropout),
        )

    def _stage(self, data: TrainingSet, device: str) -> Stage[Ints]:
        """The models share no weight, so under Adam the sum of their losses trains each alone."""
        settings, models = self.settings, self._models
        train, dev = self._tokens(data.train.texts), self._tokens(data.dev.texts)

        def loss(rows: Ints) -> Tensor:
            clean = Sentences.of(train[rows], device)
            noisy = clean.corrupted(settings.noise, len(self.vocabulary_))
            norms = torch.stack([weight.norm() for weight in models.background.parameters()])
            penalty = settings.background_penalty * norms.sum()
            with mixed_precision(device, half_precision(self.encoder)):
                return models.main.loss(clean) + models.background.loss(noisy) + penalty

        return Stage(
            name="language models",
            model=models,
            plan=Plan.of(settings),
            batches=shuffled(len(train), settings.batch_size),
            loss=loss,
            dev_score=lambda: -float(infer(models, dev, device)[1].mean()),
        )
