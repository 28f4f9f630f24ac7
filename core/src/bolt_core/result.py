"""The record of one run."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any

RESULT_FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Result:
    """The record of one run, which `bolt run --json` prints.

    Attributes:
        task: "ostc" or "gcd".
        dataset, method, encoder, kcr, lar, fold, seed, sampling, split: The options of the run.
        access: What the method saw beyond the labelled rows, as values of `Access`.
        seconds: The time that encoding, fitting and predicting took.
        metrics: Each metric as a percentage. One that the rows or the method's outputs leave
            undefined is left out.
        rows: The numbers of `train`, `dev`, `unlabelled` and `test` rows.
        settings, encoder_settings: Every setting of the method and of its encoder, including the
            revision of the encoder's model.
        details: The facts that the method recorded about its fit.
        changed: The settings that differ from their defaults, including the encoder's.
        cached: The kinds of work that came from the cache, and so are not in `seconds`.
        metric_errors: The error of each metric that failed, by the metric's name.
        class_count: How many classes the dataset has, known and new together.
        predictions: A dict for each scored text, in the dataset's order. `pandas.DataFrame` takes
            this list.
        format: The version of this record's format.

    Example:
        >>> from bolt_core import run
        >>> result = run("demo", "kmeans", encoder="tfidf")
        >>> result.access, result.rows["test"]
        (['class-count', 'unlabelled'], 192)
    """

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
    changed: dict[str, Any] = field(default_factory=dict)
    cached: list[str] = field(default_factory=list)
    metric_errors: dict[str, str] = field(default_factory=dict)
    class_count: int | None = None
    predictions: list[dict[str, Any]] = field(default_factory=list, repr=False, compare=False)
    format: int = RESULT_FORMAT

    def as_dict(self) -> dict[str, Any]:
        """Return every field but `predictions`, as JSON values."""
        record = asdict(replace(self, predictions=[]))
        del record["predictions"]
        return record


def plain_json(details: dict[str, Any]) -> dict[str, Any]:
    """With NumPy's numbers and arrays as Python's, and anything else that JSON lacks as text."""

    def convert(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else str(value)

    plain: dict[str, Any] = json.loads(json.dumps(details, default=convert))
    return plain
