"""Contrastive losses over two views of a batch, and the choice of what counts as a positive."""

import numpy as np
import torch
from torch import Tensor

from bolt_core import NONE
from bolt_core.arrays import Flags, Ints
from bolt_encoders.training.losses import contrastive
from bolt_encoders.training.tensors import on_device

TEMPERATURE = 0.07


def two_view_contrast(first: Tensor, second: Tensor, is_related: Flags | None = None) -> Tensor:
    """A row's positives are its other view, and both views of the rows related to it."""
    is_positive = np.eye(len(first), dtype=bool) | (False if is_related is None else is_related)
    tiled = on_device(np.tile(is_positive, (2, 2)), first.device)
    return contrastive(torch.cat([first, second]), tiled, TEMPERATURE)


def same_class(labels: Ints) -> Flags:
    """Which pairs of rows share a label. Unlabelled rows share none."""
    is_same: Flags = (labels[:, None] == labels) & (labels != NONE)
    return is_same


def random_neighbours(neighbours: Ints, rng: np.random.Generator) -> Ints:
    """One entry from each row's list."""
    rows, listed = neighbours.shape
    drawn: Ints = neighbours[np.arange(rows), rng.integers(listed, size=rows)]
    return drawn
