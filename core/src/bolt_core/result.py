"""The record of one run."""

import json
from dataclasses import asdict, dataclass, field, replace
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
    #: The settings, the encoder's too, that differ from their defaults.
    changed: dict[str, Any] = field(default_factory=dict)
    #: The kinds of work that came from the cache, and so are not in `seconds`.
    cached: list[str] = field(default_factory=list)
    #: What each metric that failed said, by its name.
    metric_errors: dict[str, str] = field(default_factory=dict)
    #: How many classes the dataset has, known and new together.
    class_count: int | None = None
    #: A row for each scored text, in the dataset's order. `as_dict` leaves them out.
    predictions: list[dict[str, Any]] = field(default_factory=list, repr=False, compare=False)
    format: int = RESULT_FORMAT

    def as_dict(self) -> dict[str, Any]:
        record = asdict(replace(self, predictions=[]))
        del record["predictions"]
        return record


def plain_json(details: dict[str, Any]) -> dict[str, Any]:
    """With NumPy's numbers and arrays as Python's, and anything else that JSON lacks as text."""

    def convert(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else str(value)

    plain: dict[str, Any] = json.loads(json.dumps(details, default=convert))
    return plain
