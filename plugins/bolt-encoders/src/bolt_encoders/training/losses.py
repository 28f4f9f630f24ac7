"""Losses that several methods share. None of them makes the host wait for a GPU."""

import torch
from torch import Tensor
from torch.nn import functional


def large_margin_cosine(cosines: Tensor, labels: Tensor, scale: float, margin: float) -> Tensor:
    """Cross-entropy over scale * (cosine - margin), with the margin on the true class only."""
    is_true = labels[:, None] == torch.arange(cosines.shape[1], device=labels.device)
    return functional.cross_entropy(scale * (cosines - margin * is_true), labels)


def contrastive(vectors: Tensor, is_positive: Tensor, temperature: float) -> Tensor:
    """Compute the supervised contrastive loss, which draws each row towards its positives.

    Args:
        vectors: A vector for each row of a batch. They are compared by their cosines.
        is_positive: A square matrix that says which pairs of rows belong together. Its diagonal is
            ignored, and rows without a positive are skipped.
        temperature: The number that divides the cosines.

    Returns:
        The mean loss.
    """
    vectors = functional.normalize(vectors)
    is_other = ~torch.eye(len(vectors), dtype=torch.bool, device=vectors.device)
    logits = vectors @ vectors.T / temperature
    return mean_over_positives(
        log_sum_exp(logits, is_other)[:, None] - logits, is_positive & is_other
    )


def distances_between(rows: Tensor, others: Tensor) -> Tensor:
    """Euclidean distances, as from `torch.cdist`, which has no gradient on some versions of MPS."""
    squares = rows.square().sum(dim=1)[:, None] + others.square().sum(dim=1) - 2 * rows @ others.T
    return squares.clamp(min=1e-12).sqrt()


def log_sum_exp(logits: Tensor, is_counted: Tensor) -> Tensor:
    """Over each row's counted entries. With none it is very low, but has a finite gradient."""
    return logits.masked_fill(~is_counted, -1e9).logsumexp(dim=1)


def mean_over_positives(costs: Tensor, is_positive: Tensor) -> Tensor:
    """The mean, over rows that have a positive, of the mean cost of their positives."""
    counts = is_positive.sum(dim=1)
    by_row = costs.masked_fill(~is_positive, 0).sum(dim=1) / counts.clamp(min=1)
    return by_row.sum() / (counts > 0).sum().clamp(min=1)
