"""Soft labels that spread a batch evenly over the clusters."""

from torch import Tensor

_ITERATIONS, _EPSILON = 3, 0.05


def sinkhorn(logits: Tensor, iterations: int = _ITERATIONS) -> Tensor:
    """From exp(logits / epsilon), equalise the clusters' totals and normalise the rows, in turn.

    It works on logarithms, so large logits cannot overflow. No gradient flows through it.
    """
    log_shares = logits.detach() / _EPSILON
    for _ in range(iterations):
        log_shares = log_shares.log_softmax(dim=0).log_softmax(dim=1)
    return log_shares.exp()
