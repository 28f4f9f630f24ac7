"""How our own methods tune an encoder: its top blocks, briefly, and beside the frozen one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import ceil
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from bolt_core.arrays import Floats, Ints
from bolt_core.encoder import AnyEncoder
from bolt_core.predictions import NONE, P
from bolt_encoders.features import Features
from bolt_encoders.training.heads import CosineHead
from bolt_encoders.training.inference import infer
from bolt_encoders.training.loop import Stage
from bolt_encoders.training.losses import large_margin_cosine
from bolt_encoders.training.options import TopTuningSettings
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.sampling import seeded
from bolt_encoders.training.tensors import on_device
from bolt_encoders.training.trainer import Trainer
from bolt_encoders.training.transformer import TrainableTransformer
from bolt_encoders.training.tuned import TunedEncoder, TunesEncoder, Tuning, as_transformer
from bolt_encoders.vectors import class_means, rank_within, unit

S = TypeVar("S", bound=TopTuningSettings)

_PASSES, _LEAST_UPDATES = 2, 40
_MARGIN = 0.2
_FEWEST_TOKENS_A_TEXT = 4
_ROWS_FOR_A_MEAN = 32


class TopTuner:
    """A trainer of an encoder's top blocks, on the first `count` texts that `tokens` allows."""

    def __init__(self, base: AnyEncoder, settings: TopTuningSettings, texts: Sequence[str]) -> None:
        self.settings = settings
        self.model = TrainableTransformer(tuned_encoder(base, Tuning()), settings.layers)
        for module in self.model.modules():
            # So short a run cannot overfit enough to repay what dropout costs on a CPU.
            if isinstance(module, nn.Dropout):
                module.p = 0
        lengths = self.model.tokenise(texts[: settings.tokens // _FEWEST_TOKENS_A_TEXT]).lengths
        affordable = int(np.searchsorted(lengths.cumsum(), settings.tokens, "right"))
        self.count = min(len(texts), max(2, affordable))
        self.tokens = self.model.prepare(texts[: self.count])

    def class_head(self, labels: Ints, classes: int) -> CosineHead:
        """Starts at the classes' means, since random directions would turn a good space.

        `labels` has one entry for each text that is tuned on, which may be `NONE`.
        """
        head = CosineHead(self.model.width, classes)
        rows = np.flatnonzero(labels != NONE)
        rows = rows[rank_within(labels[rows]) < _ROWS_FOR_A_MEAN]
        if not len(rows):
            return head
        vectors = infer(self.model, self.tokens[rows], self.model.device)[0]
        present = np.unique(labels[rows])
        means = class_means(unit(vectors), labels[rows], classes)[present]
        centre = means.mean(axis=0) if len(present) > 1 else 0
        head.weight.data[present] = torch.as_tensor(unit(means - centre))
        return head

    def train(
        self,
        trainer: Trainer,
        head: nn.Module,
        batches: Callable[[np.random.Generator], list[Ints]],
        loss: Callable[[Ints, np.random.Generator], Tensor],
    ) -> TunedEncoder:
        """Tune. `loss` takes a batch's rows, and a generator that a resumed run finds unchanged."""
        settings = self.settings
        updates = ceil(len(batches(np.random.default_rng(0))) / settings.accumulate)
        plan = Plan(
            epochs=min(settings.epochs, max(_PASSES, ceil(_LEAST_UPDATES / updates))),
            learning_rate=settings.learning_rate,
            accumulate=settings.accumulate,
            warm_up=0.1,
            clip_norm=1.0,
        )
        stage: Stage[tuple[Ints, int]] = Stage(
            name="encoder",
            model=nn.ModuleList([self.model, head]),
            plan=plan,
            batches=seeded(batches),
            loss=lambda batch: loss(batch[0], np.random.default_rng(batch[1])),
        )
        trainer.train(stage)
        return self.model.tuned()


class TwoEncoders(TunesEncoder[S, P]):
    """A method that joins a tuned encoder's vectors to those of its own, frozen encoder."""

    #: None where it is the frozen encoder's. Tuning can change whether int8 is faithful.
    tuned_precision_: str | None = None
    tuned: TunedEncoder

    @property
    def student(self) -> AnyEncoder:
        """The encoder of which a copy is tuned."""
        return self.encoder

    def adopt(self, tuned: TunedEncoder) -> None:
        self.tuned, self.tuning_ = tuned, tuned.tuning
        is_alike = tuned.precision == as_transformer(self.encoder).precision
        self.tuned_precision_ = None if is_alike else tuned.precision

    def restored_encoder(self) -> TunedEncoder:
        pinned = {"precision": self.tuned_precision_} if self.tuned_precision_ else {}
        return tuned_encoder(self.student, self.tuning_, **pinned)

    def with_tuned(self, features: Features, vectors: Floats) -> Features:
        """`features` with a tuned encoder's `vectors` beside their own."""
        joined = side_by_side(features.vectors, vectors, self.settings.tuned_share)
        return replace(features, vectors=joined)


def class_loss(cosines: Tensor, labels: Ints, scale: float) -> Tensor:
    return large_margin_cosine(cosines, on_device(labels, cosines.device), scale, _MARGIN)


def tuned_encoder(base: AnyEncoder, tuning: Tuning, **changes: Any) -> TunedEncoder:
    # No other run would ask for these vectors, so they are not cached.
    return TunedEncoder(base, tuning, cache=False, **changes)


def side_by_side(frozen: Floats, tuned: Floats, tuned_share: float) -> Floats:
    """Rows whose dot product is a weighted mean of the two cosines.

    Tuning forgets whatever does not tell the known classes apart, and the frozen vectors keep it.
    """
    return np.hstack([(1 - tuned_share) ** 0.5 * unit(frozen), tuned_share**0.5 * unit(tuned)])
