"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bolt_core.errors import BoltError

Json = Annotated[
    bool, Option("--json", help="Print only JSON, one object a line, on standard output.")
]
Seed = Annotated[int, Option(help="The seed of every random choice.")]
DatasetName = Annotated[
    str | None,
    Option(
        "--dataset",
        "-d",
        help="A dataset's name, a labelled file, or a folder with train, dev and test files. The "
        "default is demo, a small built-in dataset.",
    ),
]
EncoderName = Annotated[
    str | None,
    Option(
        "--encoder",
        "-e",
        help="The model that turns texts into vectors: a name from `bolt list encoders`, a "
        "Hugging Face model or a folder. By default, the method chooses.",
    ),
]
Assignments = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change one of the method's settings, which `bolt list methods NAME` shows. For a "
        "setting of the encoder, write encoder.KEY=VALUE. You can repeat this option.",
    ),
]
Predictions = Annotated[
    Path | None,
    Option(
        metavar="FILE.csv",
        help="Write each scored text to this file, with its label and its prediction.",
    ),
]
TextColumn = Annotated[
    list[str] | None,
    Option(
        metavar="NAME",
        help="The column that holds the text. Repeat this option to join several. By default, it "
        "is found by a name such as text or message.",
    ),
]
LabelColumn = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="The column that holds the label. By default, it is found by a name such as label "
        "or category.",
    ),
]
UnknownLabel = Annotated[
    str | None,
    Option(
        help='The label that marks a text of none of your classes. The default is "none of these".'
    ),
]


def parse_assignments(assignments: list[str] | None, option: str = "--set") -> dict[str, object]:
    settings: dict[str, object] = {}
    for assignment in assignments or ():
        key, equals, value = assignment.partition("=")
        if not equals:
            raise BoltError(f"{option} takes KEY=VALUE, not '{assignment}'.")
        settings[key.strip()] = value.strip()
    return settings
