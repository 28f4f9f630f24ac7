"""What the prediction server accepts.

A body over `--max-body`, or with more texts than `--max-batch`, gets 413. If more than
`--max-queue` texts would be waiting, the request gets 503 with `Retry-After`. Refusals do not wait
for the model, so a lower `--max-queue` gives shorter waits and earlier refusals.

Costlier texts count as several. A text counts once for every ten classes of `top_k`. With
`explain`, it counts once more for every five characters, up to 72 times.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from bolt_core.errors import BoltError
from bolt_workflow.explaining import MOST_TRIALS

_CLASSES_A_TEXT, _CHARACTERS_A_TRIAL = 10, 5


@dataclass(frozen=True)
class Limits:
    """`batch` counts the texts of a request, and `queue` all that are waiting or being scored."""

    body_bytes: int = 1_000_000
    batch: int = 1_000
    queue: int = 2_000

    def __post_init__(self) -> None:
        if min(self.body_bytes, self.batch) < 1:
            raise BoltError("--max-body and --max-batch must be at least 1.")
        if self.queue < self.batch:
            raise BoltError(
                f"--max-queue ({self.queue:,}) must be at least --max-batch ({self.batch:,})."
            )


def request_cost(texts: Sequence[str], top_k: int, explain: bool) -> int:
    """As how many plain texts a request counts against `batch` and `queue`."""
    trials = (min(len(text) // _CHARACTERS_A_TRIAL + 1, MOST_TRIALS) for text in texts if explain)
    return len(texts) * (1 + (top_k - 1) // _CLASSES_A_TEXT) + sum(trials)
