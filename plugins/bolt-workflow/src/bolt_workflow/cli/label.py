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
    inbox: Annotated[
        str, Argument(help="A file of texts without labels, or - for standard input.")
    ],
    out: Annotated[
        str,
        Option(
            "--out",
            "-o",
            help="The CSV file in which to keep the labels. If it exists, you go on where you "
            "stopped.",
        ),
    ],
    labeled: Annotated[
        str | None,
        Option(
            "--labeled", "--labelled", help="A file of labelled rows or class names to start from."
        ),
    ] = None,
    table: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Instead of opening a page, add the next N texts to the file, for you to label "
            "in a spreadsheet.",
        ),
    ] = None,
    encoder: Annotated[
        str | None,
        Option(
            "--encoder",
            "-e",
            help="The model that turns texts into vectors. By default, it suits the texts' "
            "language.",
        ),
    ] = None,
    text_column: options.TextColumn = None,
    labeled_text_column: Annotated[
        list[str] | None,
        Option(
            "--labeled-text-column",
            "--labelled-text-column",
            metavar="NAME",
            help="The text column of the --labeled file, if it differs. Repeat this option to "
            "join several.",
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
