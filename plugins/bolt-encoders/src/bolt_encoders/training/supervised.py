"""The usual stage: a classifier, labelled rows, and a dev score to choose the epoch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from bolt_core.arrays import Floats, Ints
from bolt_encoders.training.inference import infer
from bolt_encoders.training.loop import Stage
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.sampling import shuffled
from bolt_encoders.training.tensors import on_device
from bolt_encoders.training.tokens import Tokens
from bolt_encoders.training.trainer import Trainer

#: Both take logits and labels. A higher dev score is better.
Loss = Callable[[Tensor, Tensor], Tensor]
DevScore = Callable[[Floats, Ints], float]


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled rows, from which a stage takes its batches.

    Args:
        inputs: The texts' tokens, or a vector for each text.
        labels: Each text's class id.
    """

    inputs: Tokens | Floats
    labels: Ints

    def __len__(self) -> int:
        return len(self.labels)

    def batch(self, rows: Ints, device: str) -> tuple[Any, Tensor]:
        """Return the inputs and the labels of some `rows`, on a `device`."""
        inputs = self.inputs[rows]
        labels = on_device(self.labels[rows], device)
        return (inputs if isinstance(inputs, Tokens) else on_device(inputs, device)), labels


def train_classifier(
    trainer: Trainer,
    model: nn.Module,
    plan: Plan,
    train: Examples,
    *,
    batch_size: int,
    loss: Loss = functional.cross_entropy,
    dev: Examples | None = None,
    dev_score: DevScore | None = None,
) -> None:
    """Train a network to classify labelled rows, as one stage of a fit.

    Args:
        trainer: What `training` yields.
        model: The network, which returns features and logits.
        plan: The `Plan` by which it is optimised.
        train: The `Examples` to learn.
        batch_size: The number of rows in a batch.
        loss: A function of logits and labels.
        dev: The `Examples` that choose the best epoch.
        dev_score: A function of their logits and labels, where higher is better. The default is
            minus the loss.

    Example:
        >>> import numpy as np, torch
        >>> from bolt_core import create_encoder
        >>> from bolt_encoders.training.plan import Plan
        >>> from bolt_encoders.training.supervised import Examples, train_classifier
        >>> from bolt_encoders.training.trainer import training
        >>> class Head(torch.nn.Linear):
        ...     def forward(self, vectors):
        ...         return vectors, super().forward(vectors)
        >>> rows = Examples(np.eye(2, dtype=np.float32), np.array([0, 1]))
        >>> plan = Plan(epochs=3, learning_rate=0.1)
        >>> with training(create_encoder("tfidf"), 0, "head") as trainer:
        ...     train_classifier(trainer, Head(2, 2), plan, rows, batch_size=2)
        >>> trainer.report["classifier"]["epochs"]
        3
    """

    def batch_loss(rows: Ints) -> Tensor:
        inputs, labels = train.batch(rows, trainer.device)
        return loss(model(inputs)[1], labels)

    judge = dev_score or _negated(loss)
    stage = Stage(
        name="classifier",
        model=model,
        plan=plan,
        batches=shuffled(len(train), batch_size),
        loss=batch_loss,
        dev_score=scoring(model, dev, judge, trainer.device) if dev else None,
    )
    trainer.train(stage, dev_rows=len(dev or ()))


def scoring(model: nn.Module, dev: Examples, score: DevScore, device: str) -> Callable[[], float]:
    """A stage's `dev_score`, for a model that returns features and logits."""
    return lambda: score(infer(lambda rows: model(rows)[1], dev.inputs, device)[0], dev.labels)


def accuracy(logits: Floats, labels: Ints) -> float:
    """Logits of shape (row, head, class) give the mean over the heads."""
    return float(np.mean(labels == logits.argmax(axis=-1).T))


def macro_f1(logits: Floats, labels: Ints) -> float:
    return macro_f1_of(logits.argmax(axis=1), labels)


def macro_f1_of(predicted: Ints, labels: Ints) -> float:
    from sklearn.metrics import f1_score

    return float(f1_score(labels, predicted, average="macro", zero_division=0))


def _negated(loss: Loss) -> DevScore:
    return lambda logits, labels: -loss(torch.as_tensor(logits), torch.as_tensor(labels)).item()
