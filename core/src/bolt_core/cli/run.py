"""`bolt run`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bolt_core import runner
from bolt_core.building import load_dataset
from bolt_core.cli import options
from bolt_core.console import print_json_line, print_table
from bolt_core.named_predictions import check_predictions_file, write_predictions
from bolt_core.result import Result


def run(
    dataset: options.DatasetName = None,
    method: Annotated[
        str | None,
        Option("--method", "-m", help="A name or file.py:Class. By default, each task's default."),
    ] = None,
    encoder: options.EncoderName = None,
    kcr: Annotated[
        float | None,
        Option(help="Share of classes that are known: 0.5, or 1 given out-of-scope rows."),
    ] = None,
    lar: Annotated[float, Option(help="Share of rows that are labelled.")] = runner.DEFAULT_LAR,
    fold: Annotated[int, Option(help="Which choice of known classes, from 0.")] = 0,
    sampling: Annotated[str, Option(help="Folds: fold5, fold10 or similarity.")] = "fold5",
    split: Annotated[str, Option(help="Score on test, or on dev while tuning.")] = "test",
    seed: options.Seed = 0,
    assignments: options.Assignments = None,
    transductive: Annotated[
        bool, Option("--transductive", help="GCD: re-cluster the test texts, as the paper does.")
    ] = False,
    estimate_classes: Annotated[
        bool, Option("--estimate-classes", help="GCD: withhold the true number of classes.")
    ] = False,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    unknown_label: options.UnknownLabel = None,
    predictions: options.Predictions = None,
    json: options.Json = False,
) -> None:
    """Score a method on one split of a dataset."""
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
    for position, result in enumerate(results):
        if json:
            print_json_line(result.as_dict())
        else:
            print(end="\n" if position else "")
            _print_result(result)
    if predictions:
        write_predictions((row for each in results for row in each.predictions), predictions)


def _print_result(result: Result) -> None:
    title = (
        f"{result.task.upper()}: {result.method} with {result.encoder} on {result.dataset} "
        f"({result.split}), KCR {result.kcr:g}, LAR {result.lar:g}, fold {result.fold}"
    )
    print_table(list(result.metrics), [[f"{v:.1f}" for v in result.metrics.values()]], title)
    notes = [f"{result.seconds:.1f} s"]
    if result.cached:
        notes.append(f"from the cache: {', '.join(result.cached)}")
    if result.access:
        notes.append(f"access: {', '.join(result.access)}")
    notes += [f"{k}: {v}" for k, v in result.details.items() if not isinstance(v, list | dict)]
    print("; ".join(notes))
