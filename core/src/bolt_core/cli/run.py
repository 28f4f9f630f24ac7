"""`bolt run`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bolt_core import runner
from bolt_core.building import load_dataset
from bolt_core.cli import options
from bolt_core.console import print_json_line, print_table, printable
from bolt_core.named_predictions import check_predictions_file, write_predictions
from bolt_core.registry import installed
from bolt_core.result import Result
from bolt_core.specs import MetricSpec

_TASKS = {
    "ostc": "Open-set text classification (OSTC)",
    "gcd": "Generalised category discovery (GCD)",
}
_WHAT_WAS_SCORED = """\
BOLT hides some classes of a labelled dataset from a method, and then scores its answers.
In OSTC, the method must name a text's known class, or say "unknown" if its class was hidden.
In GCD, it must also sort the texts of the hidden classes into new groups, called clusters.
The best score is 100%, unless its line says that lower is better.
"""
_NEXT_STEPS = [
    ("bolt run --lar 0.2", "See how the scores change with a fifth of the labels."),
    ("bolt run -d FILE.csv", "Score the methods on your own texts and labels."),
    ("bolt list", "See the other datasets, methods and encoders."),
    ("bolt --help", "See the other commands."),
]


def run(
    dataset: options.DatasetName = None,
    method: Annotated[
        str | None,
        Option(
            "--method",
            "-m",
            help="A method's name, or file.py:Class. By default, each task's default method runs.",
        ),
    ] = None,
    encoder: options.EncoderName = None,
    kcr: Annotated[
        float | None,
        Option(
            help="The known-class ratio (KCR): the share of the classes that the method is "
            "taught. The default is 0.5, or 1 for OSTC on a dataset that has unknown rows of its "
            "own."
        ),
    ] = None,
    lar: Annotated[
        float,
        Option(
            help="The labelled ratio (LAR): the share of the known classes' rows that keep their "
            "labels."
        ),
    ] = runner.DEFAULT_LAR,
    fold: Annotated[int, Option(help="Which choice of known classes to use, counted from 0.")] = 0,
    sampling: Annotated[
        str,
        Option(
            help="How the known classes are chosen: at random in five folds (fold5) or ten "
            "(fold10), or so that they are alike (similarity)."
        ),
    ] = "fold5",
    split: Annotated[
        str, Option(help="The rows to score on: test, or dev while you choose settings.")
    ] = "test",
    seed: options.Seed = 0,
    assignments: options.Assignments = None,
    transductive: Annotated[
        bool,
        Option(
            "--transductive",
            help="Let a GCD method cluster the test texts together, as the BOLT paper does. By "
            "default, it answers for each text alone.",
        ),
    ] = False,
    estimate_classes: Annotated[
        bool,
        Option(
            "--estimate-classes",
            help="Make a GCD method estimate the number of classes, instead of being told it.",
        ),
    ] = False,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    unknown_label: options.UnknownLabel = None,
    predictions: options.Predictions = None,
    json: options.Json = False,
) -> None:
    """Score a method on a dataset, with some of its classes hidden.

    In open-set text classification (OSTC), the method must reject the hidden classes' texts as
    unknown. In generalised category discovery (GCD), it must find those classes.
    """
    if predictions:
        check_predictions_file(predictions, [Path(dataset)] if dataset else [])
    scored = runner.run(
        load_dataset(
            dataset, text_column=text_column, label_column=label_column, unknown_label=unknown_label
        ),
        method,
        encoder=encoder,
        kcr=kcr,
        lar=lar,
        fold=fold,
        seed=seed,
        sampling=sampling,
        split=split,
        settings=options.parse_assignments(assignments),
        transductive=transductive,
        estimate_classes=estimate_classes,
    )
    results = scored if isinstance(scored, list) else [scored]
    is_first_look = dataset is None and method is None and not json
    if is_first_look:
        print(_WHAT_WAS_SCORED)
    for position, result in enumerate(results):
        if json:
            print_json_line(result.as_dict())
        else:
            print(end="\n" if position else "")
            _print_result(result)
    if is_first_look:
        print()
        print_table([""] * 2, _NEXT_STEPS, "What to try next")
    if predictions:
        write_predictions((row for each in results for row in each.predictions), predictions)


def _print_result(result: Result) -> None:
    print(
        printable(
            f"{_TASKS[result.task]}: {result.method} with {result.encoder} on {result.dataset}.\n"
            f"{100 * result.kcr:g}% of the classes are known (KCR {result.kcr:g}, "
            f"fold {result.fold}), and {100 * result.lar:g}% of their rows are labelled "
            f"(LAR {result.lar:g}).\n"
        )
    )
    metrics = {each.name: each for each in installed().metrics() if each.task == result.task}
    rows = [
        (name, f"{value:.1f}%", _meaning(metrics[name])) for name, value in result.metrics.items()
    ]
    print_table([""] * 3, rows, f"Scores on {result.rows['test']:,} {result.split} rows")

    cached = f", with {' and '.join(result.cached)} from the cache" if result.cached else ""
    print(f"\nIt took {result.seconds:.1f} s{cached}.")
    if result.access:
        print(f"Besides labelled rows, the method had access to: {', '.join(result.access)}.")
    if facts := [f"{k} = {v}" for k, v in result.details.items() if not isinstance(v, list | dict)]:
        print(printable(f"The method's own notes on this run: {'; '.join(facts)}."))


def _meaning(metric: MetricSpec) -> str:
    return metric.summary if metric.higher_is_better else f"{metric.summary} Lower is better."
