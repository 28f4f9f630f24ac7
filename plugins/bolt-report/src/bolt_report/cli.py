"""`bolt report`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bolt_core.cli import options
from bolt_core.console import print_json_line, print_wide_table, printable
from bolt_core.errors import BoltError
from bolt_report import reporting
from bolt_report.reporting import FORMATS, TABLES

logger = logging.getLogger("bolt")


def report(
    sources: Annotated[
        list[Path],
        Argument(
            help="Folders that `bolt bench` wrote, or files from `bolt bench --export` or `bolt "
            "run --json`."
        ),
    ],
    out: Annotated[
        Path | None,
        Option(
            "--out",
            "-o",
            help="Write the report to a file, whose suffix chooses the format: "
            f"{', '.join(FORMATS)}.",
        ),
    ] = None,
    format: Annotated[
        str | None,
        Option(
            help=f"Use one of these formats: {', '.join(FORMATS.values())}. By default, the "
            "tables are laid out for the terminal."
        ),
    ] = None,
    table: Annotated[
        str, Option(help=f"Show only some of these tables: {', '.join(TABLES)}.")
    ] = "",
    metric: Annotated[
        str, Option(help="The metrics to show. The methods are ranked by the first.")
    ] = "",
    columns: Annotated[str, Option(help="Show only the columns with these headings.")] = "",
    name: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=SHOWN",
            help="How LaTeX spells a method, dataset or metric. You can repeat this option.",
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        Option(help="The method to compare with the others. The default is your best one."),
    ] = None,
    published: Annotated[
        bool, Option(help="Whether to show the figures that the papers published.")
    ] = True,
    task: Annotated[
        str,
        Option(
            help="Show only open-set text classification (ostc) or only generalised category "
            "discovery (gcd)."
        ),
    ] = "",
    dataset: Annotated[
        str, Option("--dataset", "-d", help="Show only runs on these datasets.")
    ] = "",
    method: Annotated[
        str,
        Option(
            "--method",
            "-m",
            help="Show only runs of these methods. A name may have wildcards, as in 'llm-*'.",
        ),
    ] = "",
    encoder: Annotated[
        str, Option("--encoder", "-e", help="Show only runs with these encoders.")
    ] = "",
    kcr: Annotated[
        str,
        Option(
            help="Show only these known-class ratios (KCR), the shares of the classes that were "
            "known."
        ),
    ] = "",
    lar: Annotated[
        str,
        Option(
            help="Show only these labelled ratios (LAR), the shares of the rows that were labelled."
        ),
    ] = "",
    fold: Annotated[
        str, Option(help="Show only these folds, each of which is one choice of known classes.")
    ] = "",
    predictions: options.Predictions = None,
    json: options.Json = False,
) -> None:
    """Show results as leaderboards, beside the published figures.

    To give an option several values, put commas between them, as in --metric f1,auroc.
    """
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
        logger.info("Wrote %s.", printable(predictions))
    if json:
        for row in made.rows():
            print_json_line(row)
    elif out:
        made.save(out, format)
        logger.info("Wrote %s.", printable(out))
    elif format not in (None, "terminal"):
        print(made.render(str(format)), end="")
    elif not predictions:
        for each in made.titled_tables():
            print_wide_table(each.header, each.rows, each.title, each.name_column + 1)
            print(*(f"  {printable(note)}\n" for note in each.notes), sep="")


def _listed(given: str) -> list[str]:
    return [part.strip() for part in given.split(",") if part.strip()]
