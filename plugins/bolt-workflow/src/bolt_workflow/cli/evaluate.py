"""`bolt evaluate`."""

from typing import Annotated

from typer import Argument, Option

from bolt_core.cli import options
from bolt_core.console import print_json_line, print_table, printable
from bolt_core.errors import BoltError
from bolt_workflow.cli import answering
from bolt_workflow.evaluation import evaluating

_ROWS_SHOWN = 20


def evaluate(
    model: answering.Model,
    file: Annotated[
        str, Argument(help="Labelled rows that the model has not seen, or - for standard input.")
    ],
    labeled: Annotated[
        str | None,
        Option(
            "--labeled",
            "--labelled",
            help="The file that the model was fitted on. A simple classifier is fitted on it for "
            "comparison, and you are warned if it has any of the scored rows.",
        ),
    ] = None,
    html: Annotated[
        str | None,
        Option(
            help="Write the figures, with plots, to this HTML file. It quotes some of the texts."
        ),
    ] = None,
    errors: Annotated[
        str | None, Option(help="Write the rows that got a wrong answer to this file.")
    ] = None,
    precision: Annotated[
        float | None,
        Option(
            help="Find the minimum confidence at which this share of the accepted texts gets the "
            "right class, such as 0.95."
        ),
    ] = None,
    out: Annotated[
        str | None,
        Option(
            "--out",
            "-o",
            help="Save the model to this folder, with the minimum that --precision found.",
        ),
    ] = None,
    false_reject: answering.FalseReject = None,
    min_confidence: answering.MinConfidence = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    unknown_label: options.UnknownLabel = None,
    json: options.Json = False,
) -> None:
    """Score a fitted model on labelled rows that it has not seen.

    A row whose label is not one of the model's classes counts as unknown, and the right answer is
    to reject it.
    """
    if json and errors == "-":
        raise BoltError("--json and --errors - would both write to standard output. Choose one.")
    evaluation = evaluating.evaluate(
        model,
        file,
        labeled=labeled,
        html=html,
        errors=errors,
        precision=precision,
        out=out,
        false_reject=false_reject,
        min_confidence=min_confidence,
        text_column=text_column,
        label_column=label_column,
        unknown_label=unknown_label,
    )
    if json:
        print_json_line({"model": model, **evaluation.record(), "out": out})
    if json or errors == "-":
        return
    print(evaluation.summary())
    for title, header, rows in (evaluation.overall(), evaluation.coverage(), *evaluation.details()):
        print()
        print_table(header, rows[:_ROWS_SHOWN], title)
        if len(rows) > _ROWS_SHOWN:
            print(f"{len(rows) - _ROWS_SHOWN:,} more are in the output of --json and --html.")
    if evaluation.target:
        print(f"\n{evaluation.target}")
    if written := [path for path in (html, errors, out) if path]:
        print(printable(f"\nWrote {', '.join(written)}."))
