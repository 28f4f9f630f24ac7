"""Runs a network over many rows, in batches of bounded size."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bolt_core.arrays import Floats
from bolt_encoders.training.failures import diverged
from bolt_encoders.training.tensors import on_device
from bolt_encoders.training.tokens import Tokens
from bolt_encoders.transformer.batching import in_row_order, length_batches

_TOKEN_BUDGETS = {"cuda": 16_384, "mps": 4_096, "cpu": 1_024}
_VECTORS_A_BATCH = 1_024


def token_batches(tokens: Tokens, device: str) -> list[list[int]]:
    return length_batches(tokens.lengths.tolist(), _TOKEN_BUDGETS[device], padded=True)


@torch.no_grad()
def infer(
    network: Callable[[Any], Tensor | tuple[Tensor, ...]], rows: Tokens | Floats, device: str
) -> list[Floats]:
    """Run a network over many rows, in batches of bounded size and without gradients.

    Args:
        network: A function of a batch that returns one tensor or several.
        rows: The texts' `Tokens`, or a vector for each text. There must be at least one.
        device: Where the network is.

    Returns:
        An array for each of the network's outputs, in the order of the rows.

    Example:
        >>> import numpy as np
        >>> from bolt_encoders.training.inference import infer
        >>> infer(lambda batch: 2 * batch, np.ones((2, 1), dtype=np.float32), "cpu")[0].tolist()
        [[2.0], [2.0]]
    """
    if isinstance(rows, Tokens):
        batches = token_batches(rows, device)
        outputs = [network(rows[batch]) for batch in batches]
    else:
        batches = length_batches([1] * len(rows), _VECTORS_A_BATCH, padded=True)
        outputs = [network(on_device(rows[batch], device)) for batch in batches]
    columns = zip(*((out,) if isinstance(out, Tensor) else out for out in outputs), strict=True)
    arrays = [in_row_order(torch.cat(parts).cpu().numpy(), batches) for parts in columns]
    if not all(np.isfinite(array).all() for array in arrays):
        raise diverged()
    return arrays
