"""Options that `predict`, `serve` and `evaluate` share."""

from typing import Annotated

from typer import Argument, Option

Model = Annotated[str, Argument(help="A folder that `bolt fit` wrote.")]
FalseReject = Annotated[
    float | None, Option(help="Share of known texts to reject. Default: the model's own.")
]
MinConfidence = Annotated[
    float | None, Option(help="Also reject the texts whose confidence is lower, from 0 to 1.")
]
TopK = Annotated[int, Option(help="Also give the next nearest classes.")]
Explain = Annotated[bool, Option("--explain", help="Also give the words that decided.")]
Examples = Annotated[
    str | None,
    Option("--labeled", "--labelled", help="Explain with the nearest rows of this labelled file."),
]
