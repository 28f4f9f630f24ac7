"""`bolt bench`."""

import sys
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Annotated

from typer import Argument, Exit, Option

from bolt_core.benchmark import sweep
from bolt_core.benchmark.store import Record, Store, check_export, export_results
from bolt_core.cli import options
from bolt_core.console import print_json_line, print_wide_table
from bolt_core.errors import BoltError
from bolt_core.outputs import RESULT_FOLDERS
from bolt_core.registry import installed

_SOME_FAILED = 1
_PRESETS = ", ".join(sorted(preset.name for preset in installed().presets()))


def bench(
    grid: Annotated[str | None, Argument(help=f"A TOML file, or a preset: {_PRESETS}.")] = None,
    out: Annotated[Path, Option("--out", "-o", help="The folder of results.")] = Path("bolt-runs"),
    dataset: Annotated[
        list[str] | None, Option("--dataset", "-d", help="Names or files. By default, the sample.")
    ] = None,
    method: Annotated[
        list[str] | None,
        Option("--method", "-m", help="Names or file.py:Class. By default, each task's default."),
    ] = None,
    encoder: options.EncoderName = None,
    kcr: Annotated[str | None, Option(help="Shares of classes that are known.")] = None,
    lar: Annotated[str | None, Option(help="Shares of rows that are labelled.")] = None,
    fold: Annotated[str | None, Option(help="Folds: 0,1 or 0-4 or all.")] = None,
    seed: Annotated[str | None, Option(help="Seeds: 0,1 or 0-4.")] = None,
    sampling: Annotated[str | None, Option(help="Folds: fold5, fold10 or similarity.")] = None,
    split: Annotated[str | None, Option(help="Score on test, or on dev while tuning.")] = None,
    assignments: options.Assignments = None,
    transductive: Annotated[
        bool | None,
        Option("--transductive/--inductive", help="GCD: re-cluster the test texts, or not."),
    ] = None,
    estimate_classes: Annotated[
        bool | None, Option("--estimate-classes", help="GCD: withhold the number of classes.")
    ] = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    unknown_label: options.UnknownLabel = None,
    jobs: Annotated[int, Option("--jobs", "-j", help="Cells at a time on this machine.")] = 1,
    jobs_per_gpu: Annotated[int, Option(help="How many jobs may share a GPU.")] = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Count the work, and do none.")] = False,
    redo: Annotated[bool, Option("--redo", help="Run finished cells again.")] = False,
    export: Annotated[
        Path | None,
        Option(metavar="FILE.jsonl", help="Then write the folder's metrics to one file."),
    ] = None,
    json: options.Json = False,
) -> None:
    """Score methods on a grid of splits. Options take comma-separated values, and so does --set.

    Run it again to resume. The exit status is 1 if a cell failed.
    """
    if export and export.suffix != ".jsonl":
        raise BoltError(f"--export writes JSON Lines, so end its name in .jsonl, unlike {export}.")
    if export:
        check_export(export, [out / name for name in RESULT_FOLDERS])
    records = sweep.bench(
        grid,
        out=out,
        jobs=jobs,
        jobs_per_gpu=jobs_per_gpu,
        scheduler=scheduler,
        dry_run=dry_run,
        redo=redo,
        on_record=print_json_line if json else lambda record: None,
        dataset=",".join(dataset) if dataset else None,
        method=",".join(method) if method else None,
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
        text_column=text_column,
        label_column=label_column,
        unknown_label=unknown_label,
    )
    if export and not dry_run:
        export_results(Store(out).records(), export)
    if not json:
        _print_summary(records)
    count = Counter(record["status"] for record in records)
    rest = f"{count['missing']} to run" if dry_run else f"{count['failed']} failed"
    print(
        f"Cells in {out}: {count['done']} done, {rest}.",
        file=sys.stderr if json else sys.stdout,
    )
    if count["failed"]:
        raise Exit(_SOME_FAILED)


def _print_summary(records: list[Record]) -> None:
    for task in dict.fromkeys(record["task"] for record in records):
        groups: dict[tuple[str, str, str], list[Record]] = {}
        for record in (record for record in records if record["task"] == task):
            changes = [f"{key}={value}" for key, value in record["changed"].items()]
            method = " ".join([record["method"], *changes])
            groups.setdefault((record["dataset"], method, record["encoder"]), []).append(record)
        scores = {
            key: [record["metrics"] for record in group if record["status"] == "done"]
            for key, group in groups.items()
        }
        names = list({name: 0 for done in scores.values() for each in done for name in each})
        rows = [
            [*key, f"{len(done)}/{len(groups[key])}", *(_mean(done, name) for name in names)]
            for key, done in scores.items()
        ]
        print_wide_table(["dataset", "method", "encoder", "done", *names], rows, task.upper(), 3)
        print()


def _mean(scores: list[dict[str, float]], name: str) -> str:
    values = [each[name] for each in scores if name in each]
    return f"{fmean(values):.1f}" if values else "-"
