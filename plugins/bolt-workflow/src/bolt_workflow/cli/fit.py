"""`bolt fit`."""

from typing import Annotated, Any

from typer import Argument, Option

from bolt_core.cli import options
from bolt_core.console import print_json_line, print_table, printable
from bolt_datasets.columns import listed
from bolt_workflow import fitting
from bolt_workflow.classifier import Classifier
from bolt_workflow.fitted import DEFAULT_FALSE_REJECT, SEEDED_METHOD

_FEW_EXAMPLES = 3
_CLASSES_NAMED = 5
_NO_ESTIMATES = """\
Names and a few examples cannot show how accurate the model is, or how many unknown texts it
catches, and its confidence only ranks its answers. To measure it, label a random sample of your
texts and run `bolt evaluate`."""
_NO_TRAFFIC = """\
It rejects only texts that are far from every class, whatever --false-reject says. Give a few
hundred of your texts as --unlabeled: it then gets more accurate, and keeps to that share."""
_HARD_ROWS = """\
`bolt label` chose these rows for being hard, so expect more on ordinary texts. To measure that,
label a random sample of your texts and run `bolt evaluate`."""


def fit(
    file: Annotated[
        str,
        Argument(
            help="A file of texts with their labels, or of class names alone, or - for standard "
            "input."
        ),
    ],
    out: Annotated[str, Option("--out", "-o", help="The model folder to write.")],
    unlabeled: Annotated[
        str | None,
        Option(
            "--unlabeled",
            "--unlabelled",
            help="A file of texts without labels, such as your inbox. It shows the model what "
            "unknown texts look like.",
        ),
    ] = None,
    false_reject: Annotated[
        float | None,
        Option(
            help="The share of texts of your known classes that may be wrongly rejected as "
            "unknown. A higher share catches more unknown texts, and 0 turns this off. The default "
            f"is {DEFAULT_FALSE_REJECT}."
        ),
    ] = None,
    method: Annotated[
        str | None,
        Option(
            "--method",
            "-m",
            help="The method to fit. The default is ostc-seeded for class names or a few "
            "examples of each class, ostc-semi if there are unlabelled texts, and otherwise "
            "ostc-fast.",
        ),
    ] = None,
    encoder: options.EncoderName = None,
    assignments: options.Assignments = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    unknown_label: options.UnknownLabel = None,
    unlabeled_text_column: Annotated[
        list[str] | None,
        Option(
            "--unlabeled-text-column",
            "--unlabelled-text-column",
            metavar="NAME",
            help="The text column of the --unlabeled file, if it differs. Repeat this option to "
            "join several.",
        ),
    ] = None,
    turns: Annotated[
        int | None,
        Option(
            min=0,
            help="How many times to fit again with some classes hidden, to estimate how many "
            "unknown texts are caught. The default is 5, or 1 for a method that trains a "
            "network. 0 skips the estimate.",
        ),
    ] = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Fit a classifier that can say "unknown", and print what to expect of it.

    The model gives a text one of your classes, or rejects it as unknown if none fits. Use the saved
    model with `bolt predict`.
    """
    classifier = fitting.fit(
        file,
        out=out,
        unlabeled=unlabeled,
        method=method,
        encoder=encoder,
        false_reject=false_reject,
        settings=options.parse_assignments(assignments),
        text_column=text_column,
        label_column=label_column,
        unknown_label=unknown_label,
        unlabeled_text_column=unlabeled_text_column,
        turns=turns,
        seed=seed,
    )
    model = classifier.model
    if json:
        print_json_line(
            {
                "model": out,
                "method": model.spec.name,
                "encoder": model.method.encoder.name,
                "classes": classifier.classes,
                "text_columns": classifier.text_columns,
                "rows": model.notes["rows"],
                "unlabelled_learned": model.notes["unlabelled_learned"],
                "left_out": classifier.left_out,
                **classifier.expectations,
            }
        )
    else:
        _print_inputs(classifier, out)
        _print_left_out(classifier.left_out)
        _print_expectations(classifier.expectations)
        if model.spec.name == SEEDED_METHOD:
            print_seeded(classifier)


def _print_inputs(classifier: Classifier, out: str) -> None:
    model, rows = classifier.model, classifier.model.notes["rows"]
    print(
        printable(
            f"Saved {out}: {model.spec.name} with {model.method.encoder.name}, "
            f"{len(model.classes):,} classes from {rows['labelled']:,} labelled rows."
        )
    )
    noun = "columns" if len(classifier.text_columns) > 1 else "column"
    print(printable(f"The texts are from the {noun} {listed(classifier.text_columns)}."))
    others = {
        "marked unknown": "unknown",
        "without a label": "unlabelled",
        "without a text": "empty",
    }
    if counted := [f"{rows[key]:,} {words}" for words, key in others.items() if rows[key]]:
        print(f"It also read these rows: {', '.join(counted)}.")
    if model.method.details.get("traffic", {}).get("trust") == 0:
        print(
            "The unlabelled texts were not used. They are too few, show no unknown texts, "
            "or are written unlike your examples."
        )
    elif learned := model.notes["unlabelled_learned"]:
        print(f"It learned from {learned:,} distinct unlabelled texts.")
    sizes = zip(model.classes, model.notes["class_sizes"], strict=True)
    small = [name for name, size in sizes if size < _FEW_EXAMPLES]
    if small and model.spec.name != SEEDED_METHOD:
        print(
            printable(
                f"These classes have under {_FEW_EXAMPLES} examples, so their texts will be "
                f"rejected more often: {_some(small)}."
            )
        )


def print_seeded(classifier: Classifier) -> None:
    """Say what a model made from names or a few examples rests on, and what nobody can tell."""
    method = classifier.model.method
    guessed = sorted(zip(method.details["guessed"], classifier.classes, strict=True), reverse=True)
    print(f"\n{_NO_ESTIMATES}")
    if method.details["threshold-from"] != "unlabelled":
        print(_NO_TRAFFIC)
        return
    budget = f"{100 * method.settings.false_reject:g}%"
    print(f"Of texts like the unlabelled ones, it rejects the {budget} least like any class.")
    if unused := [name for size, name in guessed if not size]:
        print(printable(f"No unlabelled text went to {_some(unused)}. Describe these better."))
    total = sum(size for size, _ in guessed)
    largest = [(name, f"{size / total:.0%}") for size, name in guessed[:_CLASSES_NAMED]]
    print()
    print_table(["class", "share"], largest, "Largest classes, by its own guesses")


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _CLASSES_NAMED} more" if len(names) > _CLASSES_NAMED else ""
    return ", ".join(names[:_CLASSES_NAMED]) + more


def _print_left_out(left_out: dict[str, Any]) -> None:
    causes = {
        "markup": "HTML markup",
        "quoted_replies": "quoted replies",
        "too_long": "the end of a long text (--set windows=N reads more)",
        "near_duplicates": "whole rows, as near-duplicates of others",
        "boilerplate": "boilerplate",
    }
    rows = [(f"{left_out[key]:,}", words) for key, words in causes.items() if left_out.get(key)]
    for passage in left_out.get("passages", ()):
        rows.append((f"{passage['rows']:,}", f'  "{passage["excerpt"]}..."'))
    if rows:
        print()
        print_table(["rows", "what"], rows, "Left out")


def _print_expectations(expected: dict[str, Any]) -> None:
    low, high = expected["false_reject_interval"] or (0, 0)
    lines = [
        (
            "Accuracy",
            "accuracy",
            f"before any rejection, on {expected['held_out_rows']:,} held-out rows",
        ),
        (
            "Mean over the classes",
            "mean_class_accuracy",
            "where a small class counts as much as a large one",
        ),
        ("Known texts rejected", "false_reject", f"95% interval {low:.1%} to {high:.1%}"),
        ("Unknown texts caught", "unknown_recall", "estimated by hiding some of your classes"),
        (
            "Marked unknowns caught",
            "marked_unknown_recall",
            "of the rows that you marked as unknown",
        ),
    ]
    is_bound = expected["accuracy_is_lower_bound"] and expected["accuracy"] is not None
    rows = [
        (name, f"{'at least ' * (is_bound and 'accuracy' in key)}{expected[key]:.1%}", basis)
        for name, key, basis in lines
        if expected[key] is not None
    ]
    if rows:
        print()
        print_table([""] * 3, rows, "What to expect")
    if expected["accuracy"] is not None:
        print("A held-out row is one that the model answered without having learned it.")
    if is_bound:
        print(_HARD_ROWS)
    if trade_off := expected["trade_off"]:
        print()
        budgets = ["--false-reject", *(f"{point['false_reject']:g}" for point in trade_off)]
        recalls = [
            "unknown texts caught",
            *(f"{point['unknown_recall']:.0%}" for point in trade_off),
        ]
        print_table(budgets, [recalls], "Rejecting more known texts catches more unknown ones")
    if weakest := expected["weakest_classes"]:
        print()
        cells = [(each["label"], each["rows"], f"{each['recall']:.0%}") for each in weakest]
        print_table(["class", "held-out rows", "right"], cells, "Weakest classes")
    if confusions := expected["confusions"]:
        print()
        print_table(
            ["class", "taken for", "rows"], [[*c.values()] for c in confusions], "Most confused"
        )
