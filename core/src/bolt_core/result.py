"""The record of one run."""

from dataclasses import asdict, dataclass
from typing import Any

RESULT_FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Result:
    """Metrics are percentages. `seconds` covers encoding, fitting and predicting."""

    task: str
    dataset: str
    method: str
    encoder: str
    kcr: float
    lar: float
    fold: int
    seed: int
    sampling: str
    split: str
    access: list[str]
    seconds: float
    metrics: dict[str, float]
    rows: dict[str, int]
    settings: dict[str, Any]
    encoder_settings: dict[str, Any]
    details: dict[str, Any]
    format: int = RESULT_FORMAT

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)
