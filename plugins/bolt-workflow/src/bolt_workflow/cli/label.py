"""`bolt label`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from bolt_core.cli import options
from bolt_core.console import print_json_line, printable
from bolt_datasets.labels import NONE_OF_THESE
from bolt_workflow.auditing.findings import counted
from bolt_workflow.cli.local_page import Browser, Port, announcer
from bolt_workflow.labelling import labelling
from bolt_workflow.labelling.summary import Labels


def label(
    inbox: Annotated[str, Argument(help="Texts without labels, or - for standard input.")],
    out: Annotated[
        str, Option("--out", "-o", help="The CSV file of labels. If it exists, the work resumes.")
    ],
    labeled: Annotated[
        str | None,
        Option("--labeled", "--labelled", help="Labelled rows or class names to start from."),
    ] = None,
    table: Annotated[
        int | None,
        Option(metavar="N", help="Open no page, and add N questions to the file as rows."),
    ] = None,
    encoder: Annotated[
        str | None,
        Option("--encoder", "-e", help="By default, the one that suits the inbox's language."),
    ] = None,
    text_column: options.TextColumn = None,
    labeled_text_column: Annotated[
        list[str] | None,
        Option(
            "--labeled-text-column",
            "--labelled-text-column",
            help="The text column of the --labeled file, if it has another. Repeatable.",
        ),
    ] = None,
    label_column: options.LabelColumn = None,
    unknown_label: options.UnknownLabel = None,
    seed: options.Seed = 0,
    port: Port = 0,
    browser: Browser = True,
    json: options.Json = False,
) -> None:
    """Label the texts that would teach a model most, on a local page or in a spreadsheet."""
    labels = labelling.label(
        inbox,
        out=out,
        labeled=labeled,
        table=table,
        encoder=encoder,
        text_column=text_column,
        labeled_text_column=labeled_text_column,
        label_column=label_column,
        unknown_label=unknown_label,
        seed=seed,
        port=port,
        on_ready=announcer("Label", browser=browser, json=json),
    )
    if json:
        print_json_line(asdict(labels) | {"path": str(labels.path)})
    else:
        print(printable("\n".join(_lines(labels))))


def _lines(labels: Labels) -> list[str]:
    labelled = counted(sum(labels.classes.values()), "labelled text", "labelled texts")
    others = {f'as "{NONE_OF_THESE}"': labels.none_of_these, "skipped": labels.skipped}
    parts = [f"{labelled} in {counted(len(labels.classes), 'class', 'classes')}"]
    parts += [f"{count:,} {words}" for words, count in others.items() if count]
    lines = [f"{labels.path} has {', '.join(parts)}."]
    if labels.waiting:
        lines.append(
            f"{counted(labels.waiting, 'row waits', 'rows wait')} for a label. In the column "
            f"'label', write a class or \"{NONE_OF_THESE}\". Then run this command again for more."
        )
    if labels.command:
        lines.append(f"To fit a model: {labels.command}")
    return lines
