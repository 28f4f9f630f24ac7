"""What `evaluate` returns, and the tables that the terminal and the page both show."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from bolt_workflow.classifier import Classifier
from bolt_workflow.evaluation.coverage import Point, rows_needed
from bolt_workflow.evaluation.performance import Performance

_FIGURES = {
    "accuracy": ("Accuracy", "on rows of known classes, before any rejection"),
    "macro_f1": ("Macro-F1", "the mean F1 of the classes, on the same rows"),
    "coverage": ("Coverage", "the share of all rows that is accepted"),
    "precision": ("Precision", "the share of accepted rows that is right"),
    "false_reject": ("Known rows rejected", ""),
    "unknown_recall": ("Unknown rows caught", "of the labels that the model lacks"),
    "auroc": ("AUROC", "the chance that an unknown row scores above a known one"),
    "calibration_error": ("Calibration error", "the gap between confidence and accuracy"),
    "calibration_error_with_unknowns": (
        "Calibration error, all rows",
        "the same, with unknown rows too",
    ),
}


class Grid(NamedTuple):
    """A titled table, whose cells are ready to show."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Target:
    """A precision that was asked for, and the `point` that reaches it or else comes nearest."""

    precision: float
    is_reached: bool
    ranked_by: str
    point: Point | None

    def __str__(self) -> str:
        asked, point = f"{100 * self.precision:g}% precision", self.point
        if point is None:
            return f"{asked} is out of reach: no accepted row is right."
        limit = (
            "a confidence of at least" if self.ranked_by == "confidence" else "a score of at most"
        )
        found = (
            f"{limit} {point.threshold:g}, {point.coverage:.1%} of the rows are "
            f"accepted, and {point.precision:.1%} of those {point.accepted:,} are right"
        )
        if self.is_reached:
            bound = f"New rows like these should get at least {point.least_precision:.1%}."
            return f"{asked} is reached. With {found}. {bound}"
        # Rounded down, so that asking for this figure succeeds.
        most = int(1000 * point.least_precision - 0.05) / 1000
        reason = (
            f"{asked} is out of reach. These rows can support at most {most:.1%}: with {found}."
        )
        if point.precision >= self.precision:
            reason += (
                f"\nLabel more rows. Even without an error it takes "
                f"{rows_needed(self.precision):,} accepted ones."
            )
        return reason


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What `evaluate` found.

    Attributes:
        rows: The numbers of `known` and `unknown` rows, and of any that are `also_in_training`.
        performance: The model's `Performance`.
        baseline: The baseline's `Performance`, if the training rows were given.
        errors: The columns of the rows with a wrong answer, with their `row` number, the kind of
            `error` and the columns of `predict`. Accepted rows come first, with the most confident
            at the top.
        target: The precision that was asked for, whether it `is_reached`, and the `point` that
            reaches it or comes nearest.
        recalibrated: The `Classifier` that reaches that precision, if there is one.

    Example:
        >>> from bolt_workflow import evaluate
        >>> done = evaluate("model", "test.csv", precision=0.4)
        >>> done.target.is_reached
        True
        >>> done.recalibrated.save("strict-model")
    """

    rows: dict[str, int]
    performance: Performance
    baseline: Performance | None
    errors: dict[str, list[Any]]
    target: Target | None
    recalibrated: Classifier | None

    def record(self) -> dict[str, Any]:
        """Return the figures as JSON values, as `bolt evaluate --json` prints them."""
        return {
            "rows": self.rows,
            **asdict(self.performance),
            "errors": len(self.errors["error"]),
            "baseline": self.baseline and asdict(self.baseline),
            "target": self.target and asdict(self.target),
        }

    @property
    def systems(self) -> dict[str, Performance]:
        return {"model": self.performance} | ({"TF-IDF": self.baseline} if self.baseline else {})

    def summary(self) -> str:
        known, unknown = self.rows["known"], self.rows["unknown"]
        return f"{known + unknown:,} rows: {known:,} of known classes and {unknown:,} unknown."

    def overall(self) -> Grid:
        systems = self.systems
        rows = [
            [name, *(_percent(getattr(each, key)) for each in systems.values()), meaning]
            for key, (name, meaning) in _FIGURES.items()
            if any(getattr(each, key) is not None for each in systems.values())
        ]
        return Grid("Overall", ["", *systems, ""], rows)

    def coverage(self) -> Grid:
        limit = (
            "--min-confidence" if self.performance.ranked_by == "confidence" else "highest score"
        )
        rows = [
            [
                f"{float(precision):.0%}",
                *(_percent(_coverage(each, precision)) for each in self.systems.values()),
                f"{point.threshold:g}" if point else "-",
            ]
            for precision, point in self.performance.at_precision.items()
        ]
        return Grid(
            "Coverage at a precision, on these rows", ["precision", *self.systems, limit], rows
        )

    def details(self) -> Iterator[Grid]:
        """The tables with a row for each class or pair of classes, if they have any rows."""
        own = self.performance
        other = {each.label: each.f1 for each in self.baseline.classes} if self.baseline else {}
        classes = [
            [c.label, f"{c.rows:,}", *map(_percent, (c.precision, c.recall, c.f1))]
            + ([_percent(other[c.label])] if other else [])
            for c in own.classes
        ]
        header = ["class", "rows", "precision", "recall", "F1", *["TF-IDF's F1"] * bool(other)]
        unknown = [[u.label, f"{u.rows:,}", _percent(u.caught)] for u in own.unknown_labels]
        confused = [[c.label, c.taken_for, f"{c.rows:,}"] for c in own.confusions]
        grids = (
            Grid("Classes, weakest first", header, classes),
            Grid("Most confused", ["label", "taken for", "rows"], confused),
            Grid("Labels that the model lacks", ["label", "rows", "caught"], unknown),
        )
        return (grid for grid in grids if grid.rows)


def _coverage(performance: Performance, precision: str) -> float:
    point = performance.at_precision[precision]
    return point.coverage if point else 0


def _percent(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"
