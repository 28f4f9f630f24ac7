"""`bolt report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bolt_core.cli import options
from bolt_core.console import print_json_line, print_wide_table, printable
from bolt_core.errors import BoltError
from bolt_report import reporting
from bolt_report.reporting import FORMATS, TABLES


def report(
    sources: Annotated[
        list[Path], Argument(help="Folders that `bolt bench` wrote, or JSON Lines files.")
    ],
    out: Annotated[
        Path | None, Option("--out", "-o", help=f"Write a file: {', '.join(FORMATS)}.")
    ] = None,
    format: Annotated[
        str | None, Option(help=f"One of: {', '.join(FORMATS.values())}. By default, the terminal.")
    ] = None,
    table: Annotated[str, Option(help=f"Only these of: {', '.join(TABLES)}.")] = "",
    metric: Annotated[str, Option(help="The metrics to show. The first ranks.")] = "",
    columns: Annotated[str, Option(help="Only the columns with these headings.")] = "",
    name: Annotated[
        list[str] | None,
        Option(metavar="NAME=SHOWN", help="What LaTeX prints for a name. Repeatable."),
    ] = None,
    baseline: Annotated[
        str | None, Option(help="The method to compare with the rest. By default, your best.")
    ] = None,
    published: Annotated[bool, Option(help="Show the papers' figures.")] = True,
    task: Annotated[str, Option(help="Only ostc, or only gcd.")] = "",
    dataset: Annotated[str, Option("--dataset", "-d", help="Only these datasets.")] = "",
    method: Annotated[str, Option("--method", "-m", help="Only runs of these methods.")] = "",
    encoder: Annotated[str, Option("--encoder", "-e", help="Only runs with these encoders.")] = "",
    kcr: Annotated[str, Option(help="Only these known-class ratios.")] = "",
    lar: Annotated[str, Option(help="Only these labelled ratios.")] = "",
    fold: Annotated[str, Option(help="Only these folds.")] = "",
    predictions: options.Predictions = None,
    json: options.Json = False,
) -> None:
    """Show results as leaderboards, beside the published figures. Separate values with commas."""
    if json and (out or format):
        raise BoltError("--json prints the rows of the CSV. Leave out --out and --format.")
    filters = {"task": task, "dataset": dataset, "method": method, "encoder": encoder}
    filters |= {"kcr": kcr, "lar": lar, "fold": fold}
    made = reporting.report(
        *sources,
        metrics=_listed(metric),
        tables=_listed(table),
        columns=_listed(columns),
        names={key: str(text) for key, text in options.parse_assignments(name, "--name").items()},
        baseline=baseline,
        published=published,
        **{key: _listed(given) for key, given in filters.items() if _listed(given)},
    )
    if predictions:
        made.save_predictions(predictions)
    if json:
        for row in made.rows():
            print_json_line(row)
    elif out:
        made.save(out, format)
    elif format not in (None, "terminal"):
        print(made.render(str(format)), end="")
    elif not predictions:
        for each in made.titled_tables():
            print_wide_table(each.header, each.rows, each.title, each.name_column + 1)
            print(*(f"  {printable(note)}\n" for note in each.notes), sep="")


def _listed(given: str) -> list[str]:
    return [part.strip() for part in given.split(",") if part.strip()]
