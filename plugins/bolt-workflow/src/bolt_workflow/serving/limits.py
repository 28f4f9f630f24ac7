"""What the prediction server accepts."""

from dataclasses import dataclass

from bolt_core.errors import BoltError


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
