"""The pairs that train a bi-encoder, and what they cost."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from bolt_core.arrays import Flags, Ints


class Partners:
    """Draws partners for a batch of rows. It holds the rows' order by class, and no pair."""

    def __init__(self, labels: Ints) -> None:
        sizes = np.bincount(labels)
        self._by_class = np.argsort(labels, kind="stable")
        self._starts = (sizes.cumsum() - sizes)[labels]
        self._sizes = sizes[labels]

    def draw(self, rows: Ints, is_positive: Flags, rng: np.random.Generator) -> Ints:
        """A positive is any row of the class, itself included. A negative is any other row."""
        total, sizes = len(self._by_class), self._sizes[rows]
        # In class order, and wrapping around, the other classes follow a row's own.
        offsets = rng.integers(np.where(is_positive, 0, sizes), np.where(is_positive, sizes, total))
        partners: Ints = self._by_class[(self._starts[rows] + offsets) % total]
        return partners


def pair_loss(first: Tensor, second: Tensor, is_positive: Tensor) -> Tensor:
    """The mean squared gap between a pair's cosine and its target: 1 if positive, else 0."""
    return functional.mse_loss(functional.cosine_similarity(first, second), is_positive.float())


def every_pair_loss(vectors: Tensor, labels: Tensor) -> Tensor:
    """`pair_loss` over all pairs of rows, with positives and negatives weighing half each."""
    vectors = functional.normalize(vectors)
    is_positive = labels[:, None] == labels
    costs = (vectors @ vectors.T - is_positive.float()).square()
    is_other = ~torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    kinds = torch.stack([is_positive & is_other, ~is_positive])
    return ((costs * kinds).sum(dim=(1, 2)) / kinds.sum(dim=(1, 2)).clamp(min=1)).mean()
