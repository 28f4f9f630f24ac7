"""Options that `predict`, `serve` and `evaluate` share."""

from typing import Annotated

from typer import Argument, Option

Model = Annotated[str, Argument(help="The model's folder, as `bolt fit` wrote it.")]
FalseReject = Annotated[
    float | None,
    Option(
        help="The share of texts of your known classes that may be wrongly rejected as unknown. "
        "A higher share catches more unknown texts. The default is the model's own."
    ),
]
MinConfidence = Annotated[
    float | None,
    Option(
        help="Also reject a text if the chance that its class is right is below this, from 0 to 1."
    ),
]
TopK = Annotated[int, Option(help="How many of the nearest classes to give for each text.")]
Explain = Annotated[
    bool, Option("--explain", help="Also give the words that mattered most to each answer.")
]
Examples = Annotated[
    str | None,
    Option(
        "--labeled",
        "--labelled",
        help="Explain each answer with the most similar rows of this labelled file.",
    ),
]
Teacher = Annotated[
    str | None,
    Option(
        help="For a model that `bolt distill` made, the model that it imitates. That one "
        "then answers the most doubtful texts."
    ),
]
Doubtful = Annotated[
    float | None, Option(help="The share of texts to pass to --teacher. The default is 0.1.")
]
