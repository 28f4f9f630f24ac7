"""What an audit returns."""

from dataclasses import dataclass, fields
from typing import Any, Literal

#: A problem misleads a model or its score. A note is worth a look, and is normal in real data.
Severity = Literal["problem", "note"]


@dataclass(frozen=True, slots=True)
class Case:
    """One row, or with no `row` one class. `text` is cut short if it is long."""

    part: str
    row: int | None
    text: str
    label: str | None
    detail: str


@dataclass(frozen=True)
class Finding:
    check: str
    severity: Severity
    summary: str
    advice: str
    cases: list[Case]


@dataclass(frozen=True)
class Audit:
    """What `audit` found.

    Attributes:
        name: The name of the file or dataset.
        rows: The number of rows in each part. A single table is the part "all".
        classes: The number of classes.
        findings: The problems and then the notes. Each has its `check`, `severity`, `summary`,
            `advice` and `cases`.

    Example:
        >>> from bolt_workflow import audit
        >>> report = audit(["Where is my parcel?", "where is my parcel"], encoder="tfidf")
        >>> report.cases("duplicate")[0].detail
        'same as row 1'
    """

    name: str
    rows: dict[str, int]
    classes: int
    findings: list[Finding]

    def cases(self, check: str) -> list[Case]:
        """Return the rows or classes that one `check`, such as "wrong-label", has found."""
        return [case for each in self.findings if each.check == check for case in each.cases]

    def columns(self) -> dict[str, list[Any]]:
        """Return every case, as columns that `pandas.DataFrame` takes."""
        pairs = [(finding, case) for finding in self.findings for case in finding.cases]
        return {
            "check": [finding.check for finding, _ in pairs],
            "severity": [finding.severity for finding, _ in pairs],
            **{each.name: [getattr(case, each.name) for _, case in pairs] for each in fields(Case)},
        }


def counted(count: int, singular: str, plural: str) -> str:
    return f"{count:,} {singular if count == 1 else plural}"
