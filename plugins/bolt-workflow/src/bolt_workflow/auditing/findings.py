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
    """The findings of an audit, and the `rows` of each part. A single table is the part "all"."""

    name: str
    rows: dict[str, int]
    classes: int
    findings: list[Finding]

    def cases(self, check: str) -> list[Case]:
        return [case for each in self.findings if each.check == check for case in each.cases]

    def columns(self) -> dict[str, list[Any]]:
        """Every case, in the form that a data frame takes."""
        pairs = [(finding, case) for finding in self.findings for case in finding.cases]
        return {
            "check": [finding.check for finding, _ in pairs],
            "severity": [finding.severity for finding, _ in pairs],
            **{each.name: [getattr(case, each.name) for _, case in pairs] for each in fields(Case)},
        }


def counted(count: int, singular: str, plural: str) -> str:
    return f"{count:,} {singular if count == 1 else plural}"
