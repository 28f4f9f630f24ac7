"""How one stage is optimised."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import torch
from torch import nn

from bolt_encoders.training.options import TrainingSettings

_BETAS = (0.9, 0.999)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """How Adam optimises one stage of training.

    Args:
        epochs: The most epochs.
        learning_rate: The learning rate, which is constant unless `warm_up` is given.
        accumulate: How many batches make one update.
        patience: How many epochs without a better dev score end the stage.
        later_ties: Whether an epoch that equals the best dev score counts as better.
        warm_up: The share of the updates over which the rate rises. It then falls linearly to zero.
        weight_decay: The weight decay, which spares biases and norms.
        decoupled: Whether that decay is AdamW's, and not an L2 penalty.
        bias_correction: False gives BERT's original Adam, whose first few hundred updates are two
            to six times as large. On a small dataset, those are all the updates that there are.
        clip_norm: The norm to which gradients are clipped.
    """

    epochs: int
    learning_rate: float
    accumulate: int = 1
    patience: int | None = None
    later_ties: bool = False
    warm_up: float | None = None
    weight_decay: float = 0.0
    decoupled: bool = True
    bias_correction: bool = True
    clip_norm: float | None = None

    @classmethod
    def of(cls, settings: TrainingSettings, **changes: Any) -> "Plan":
        """Return the plan for the user's `settings`, with a stage's own `changes`.

        The changes cannot raise the number of epochs.
        """
        plan = cls(
            epochs=min(settings.epochs, changes.pop("epochs", settings.epochs)),
            learning_rate=settings.learning_rate,
            accumulate=settings.accumulate,
            patience=settings.patience,
        )
        return replace(plan, **changes)

    def warm_up_updates(self, total: int) -> int:
        return ceil((self.warm_up or 0) * total)

    def rate(self, update: int, total: int) -> float:
        """Return the learning rate of an `update`, counted from 0, out of a `total`.

        It is never zero, so that short runs learn.
        """
        rate = self.learning_rate
        if not self.bias_correction:
            # Undoes the correction that torch makes.
            rate *= (1 - _BETAS[0] ** (update + 1)) / (1 - _BETAS[1] ** (update + 1)) ** 0.5
        if self.warm_up is None:
            return rate
        rising = self.warm_up_updates(total)
        share = (update + 1) / rising if update < rising else (total - update) / (total - rising)
        return rate * share

    def optimiser(self, model: nn.Module) -> torch.optim.Adam:
        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        groups = [
            {"params": [p for p in trained if p.ndim > 1], "weight_decay": self.weight_decay},
            {"params": [p for p in trained if p.ndim <= 1], "weight_decay": 0.0},
        ]
        return torch.optim.Adam(
            groups, self.learning_rate, _BETAS, decoupled_weight_decay=self.decoupled, fused=True
        )
