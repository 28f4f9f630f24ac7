"""Where a model came from."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self


@dataclass(frozen=True)
class Provenance:
    """What a model records of its making. A model that records nothing has None throughout.

    `made_by` is a command, `created` a time in UTC, and `parent` the id of the model that the
    command started from. `training_checksum` is None for rows that were in no file.
    """

    made_by: str | None = None
    created: str | None = None
    training_checksum: str | None = None
    parent: str | None = None

    @classmethod
    def now(cls, made_by: str, training_checksum: str | None, parent: str | None = None) -> Self:
        created = datetime.now(UTC).isoformat(timespec="seconds")
        return cls(made_by, created, training_checksum, parent)
