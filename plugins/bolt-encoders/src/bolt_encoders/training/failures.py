"""The ways in which training fails, as errors that say what to change."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from bolt_core.errors import BoltError

# Only CUDA's failure has a type of its own.
_ALLOCATION_FAILURES = ("out of memory", "can't allocate memory", "not enough memory")


def diverged() -> BoltError:
    return BoltError(
        "Training diverged: its loss or outputs are NaN or infinite. "
        "Lower the rate with --set learning-rate=..., or use --set encoder.precision=fp32."
    )


@contextmanager
def memory_errors() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        is_typed = isinstance(error, torch.OutOfMemoryError | MemoryError)
        if not is_typed and not any(words in str(error) for words in _ALLOCATION_FAILURES):
            raise
        raise BoltError(
            "Training ran out of memory. Lower --set batch-size and raise --set accumulate to "
            "match, shorten texts with --set encoder.max-length, or use a smaller encoder."
        ) from None
