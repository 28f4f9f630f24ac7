"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bolt_core.errors import BoltError

Json = Annotated[bool, Option("--json", help="Print JSON Lines, and nothing else, on stdout.")]
Seed = Annotated[int, Option(help="Seed of every random choice.")]
DatasetName = Annotated[
    str | None,
    Option(
        "--dataset",
        "-d",
        help="A name, a labelled file, or a folder of splits. By default, the built-in sample.",
    ),
]
EncoderName = Annotated[
    str | None,
    Option(
        "--encoder",
        "-e",
        help="An alias, a Hugging Face model or a folder. By default, the method chooses.",
    ),
]
Assignments = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="A setting of the method, or encoder.KEY for its encoder. Repeatable.",
    ),
]
Predictions = Annotated[
    Path | None,
    Option(metavar="FILE.csv", help="Write each scored text with its label and its prediction."),
]
TextColumn = Annotated[
    list[str] | None,
    Option(help="The column of your file that holds the text. Repeat it to join several."),
]
LabelColumn = Annotated[str | None, Option(help="The column of your file that holds the label.")]
UnknownLabel = Annotated[str | None, Option(help='The label that means "none of these".')]


def parse_assignments(assignments: list[str] | None, option: str = "--set") -> dict[str, object]:
    settings: dict[str, object] = {}
    for assignment in assignments or ():
        key, equals, value = assignment.partition("=")
        if not equals:
            raise BoltError(f"{option} takes KEY=VALUE, not '{assignment}'.")
        settings[key.strip()] = value.strip()
    return settings
