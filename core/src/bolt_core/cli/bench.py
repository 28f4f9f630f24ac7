"""`bolt bench`."""

import sys
from collections import Counter
from pathlib import Path
from shlex import quote
from statistics import fmean
from typing import Annotated

from typer import Argument, Exit, Option

from bolt_core.benchmark import sweep
from bolt_core.benchmark.store import Record, Store, check_export, export_results
from bolt_core.cli import options
from bolt_core.console import print_json_line, print_wide_table, printable
from bolt_core.errors import BoltError
from bolt_core.outputs import RESULT_FOLDERS
from bolt_core.registry import installed

_SOME_FAILED = 1
_PRESETS = ", ".join(sorted(preset.name for preset in installed().presets()))


def bench(
    grid: Annotated[
        str | None,
        Argument(help=f"A TOML file that lists the options, or one of the presets {_PRESETS}."),
    ] = None,
    out: Annotated[
        Path, Option("--out", "-o", help="The folder in which to keep the results.")
    ] = Path("bolt-runs"),
    dataset: Annotated[
        list[str] | None,
        Option(
            "--dataset",
            "-d",
            metavar="NAMES",
            help="Datasets' names, or your own labelled files. The default is demo.",
        ),
    ] = None,
    method: Annotated[
        list[str] | None,
        Option(
            "--method",
            "-m",
            metavar="NAMES",
            help="Methods' names, or file.py:Class. By default, each task's default method runs.",
        ),
    ] = None,
    encoder: options.EncoderName = None,
    kcr: Annotated[
        str | None,
        Option(
            help="The known-class ratios (KCR): what share of the classes a method is taught, "
            "such as 0.25,0.5. The default is 0.5, or 1 for OSTC on a dataset that has unknown "
            "rows of its own."
        ),
    ] = None,
    lar: Annotated[
        str | None,
        Option(
            help="The labelled ratios (LAR): what share of the known classes' rows keep their "
            "labels, such as 0.1,1. The default is 1."
        ),
    ] = None,
    fold: Annotated[
        str | None,
        Option(
            help="The folds, each of which is one choice of known classes: 0,1 or 0-4 or all. "
            "The default is 0."
        ),
    ] = None,
    seed: Annotated[
        str | None,
        Option(help="The seeds of the methods' random choices: 0,1 or 0-4. The default is 0."),
    ] = None,
    sampling: Annotated[
        str | None,
        Option(
            help="How the known classes are chosen: at random in five folds (fold5, the default) "
            "or ten (fold10), or so that they are alike (similarity)."
        ),
    ] = None,
    split: Annotated[
        str | None,
        Option(
            help="The rows to score on: test, which is the default, or dev while you choose "
            "settings."
        ),
    ] = None,
    assignments: options.Assignments = None,
    transductive: Annotated[
        bool | None,
        Option(
            "--transductive/--inductive",
            help="Let a GCD method cluster the test texts together, as the BOLT paper does. By "
            "default, it answers for each text alone.",
        ),
    ] = None,
    estimate_classes: Annotated[
        bool | None,
        Option(
            "--estimate-classes",
            help="Make a GCD method estimate the number of classes, instead of being told it.",
        ),
    ] = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    unknown_label: options.UnknownLabel = None,
    jobs: Annotated[
        int, Option("--jobs", "-j", help="How many cells to run at a time on this machine.")
    ] = 1,
    jobs_per_gpu: Annotated[int, Option(help="How many jobs may share a GPU.")] = 1,
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Run the cells on the workers of this Dask scheduler."),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check the grid and count its cells, but run none.")
    ] = False,
    redo: Annotated[bool, Option("--redo", help="Run finished cells again.")] = False,
    export: Annotated[
        Path | None,
        Option(
            metavar="FILE.jsonl",
            help="Afterwards, write the folder's results to one file that you can share.",
        ),
    ] = None,
    json: options.Json = False,
) -> None:
    """Score methods on every combination of some options.

    The options are those of `bolt run`, with commas between several values, and --set takes several
    values too. All the combinations form a grid, and each one is called a cell. The two tasks are
    open-set text classification (OSTC) and generalised category discovery (GCD).

    To resume, run the same command again. The exit status is 1 if a cell failed.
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
    if not json and not dry_run:
        print(printable(f"Next: bolt report {quote(str(out))}"))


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
