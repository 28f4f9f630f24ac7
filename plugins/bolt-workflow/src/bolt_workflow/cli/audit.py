"""`bolt audit`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from bolt_core.cli import options
from bolt_core.console import print_json_line, print_table, printable
from bolt_core.errors import BoltError
from bolt_workflow import auditing
from bolt_workflow.auditing.corpus import WHOLE
from bolt_workflow.auditing.findings import counted

_CASES_SHOWN = 5
_TEXT_SHOWN = 60


def audit(
    data: Annotated[
        str,
        Argument(
            help="A file, a folder with train, dev and test files, a dataset's name, or - for "
            "standard input."
        ),
    ],
    out: Annotated[
        str | None,
        Option(
            "--out",
            "-o",
            help="Write every case to this file. The terminal shows five of each finding.",
        ),
    ] = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    unknown_label: options.UnknownLabel = None,
    encoder: Annotated[
        str | None,
        Option(
            "--encoder",
            "-e",
            help="The encoder by which wrong labels are found. The default is auto, or tfidf for "
            "a large dataset.",
        ),
    ] = None,
    json: options.Json = False,
) -> None:
    """Find duplicates, leaked labels, wrong labels and other faults in a dataset.

    This changes nothing, and its exit status is 0 whatever it finds.
    """
    if json and out == "-":
        raise BoltError("--json and -o - would both write to standard output. Choose one.")
    report = auditing.audit(
        data,
        out=out,
        text_column=text_column,
        label_column=label_column,
        unknown_label=unknown_label,
        encoder=encoder,
    )
    if json:
        overview = {"dataset": report.name, "rows": report.rows, "classes": report.classes}
        print_json_line({"check": "overview", **overview, "findings": len(report.findings)})
        for finding in report.findings:
            print_json_line({"check": finding.check, "count": len(finding.cases)} | asdict(finding))
    elif out != "-":
        _print_report(report, out)


def _print_report(report: auditing.Audit, out: str | None) -> None:
    rows = counted(sum(report.rows.values()), "row", "rows")
    classes = counted(report.classes, "class", "classes") if report.classes else "no labels"
    problems = sum(finding.severity == "problem" for finding in report.findings)
    notes = counted(len(report.findings) - problems, "note", "notes")
    verdict = f"{counted(problems, 'problem', 'problems')}, {notes}"
    print(printable(f"{report.name}: {rows}, {classes}. {verdict}."))
    for finding in report.findings:
        print()
        title = f"{finding.severity.capitalize()} ({finding.check}): {finding.summary}"
        print_table([""] * 5, map(_cells, finding.cases[:_CASES_SHOWN]), title)
        print(f"  {finding.advice}")
    if out:
        print(printable(f"\nEvery case is in {out}."))
    elif any(len(finding.cases) > _CASES_SHOWN for finding in report.findings):
        print(f"\nUp to {_CASES_SHOWN} cases of each are shown. Add -o findings.csv for all.")


def _cells(case: auditing.Case) -> list[str]:
    place = [case.part] * (case.part != WHOLE) + [f"row {case.row}"] * (case.row is not None)
    text = " ".join(case.text.split())
    shown = text if len(text) <= _TEXT_SHOWN else f"{text[:_TEXT_SHOWN]}..."
    return ["", " ".join(place), case.label or "", shown, case.detail]
