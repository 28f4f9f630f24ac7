"""`bolt discover`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from bolt_core.cli import options
from bolt_core.console import print_json_line, print_table, printable
from bolt_workflow.discovery import discovering
from bolt_workflow.discovery.folder import ASSIGNMENTS, CLUSTERS, Discovery

_CLUSTERS_SHOWN = 15
_TEXT_SHOWN = 60


def discover(
    file: Annotated[str, Argument(help="The texts to sort, or - for standard input.")],
    out: Annotated[str, Option("--out", "-o", help="The folder to write.")],
    labeled: Annotated[
        str | None, Option("--labeled", "--labelled", help="Examples of the classes that you know.")
    ] = None,
    classes: Annotated[
        int | None, Option(help="Known and new classes together. Estimated unless given.")
    ] = None,
    min_size: Annotated[
        int, Option(help="The fewest rows of a new cluster.")
    ] = discovering.DEFAULT_MIN_SIZE,
    method: Annotated[
        str, Option("--method", "-m", help="Any GCD method.")
    ] = discovering.DEFAULT_METHOD,
    encoder: options.EncoderName = None,
    assignments: options.Assignments = None,
    llm: Annotated[
        str | None, Option(help="Have this model name the clusters; see --set llm.KEY=VALUE.")
    ] = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    unknown_label: options.UnknownLabel = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Find the new classes in unlabelled text."""
    found = discovering.discover(
        file,
        labeled=labeled,
        classes=classes,
        out=out,
        method=method,
        encoder=encoder,
        settings=options.parse_assignments(assignments),
        min_size=min_size,
        llm=llm,
        text_column=text_column,
        label_column=label_column,
        unknown_label=unknown_label,
        seed=seed,
    )
    if json:
        for cluster in found.clusters:
            print_json_line(asdict(cluster))
    else:
        _print_summary(found, out)


def _print_summary(found: Discovery, out: str) -> None:
    new, rows = found.new_clusters, found.rows
    print(f"New clusters: {len(new)}." if new else "Nothing new.", end=" ")
    print(
        f"Of {len(found.cluster):,} rows, {rows['new']:,} are in new clusters, "
        f"{rows['known']:,} in known classes and {rows['unassigned']:,} unassigned."
    )
    if new:
        header = ["cluster", "size", "name", "typical text", "nearest known"]
        table = [
            (
                c.cluster,
                c.size,
                c.name,
                " ".join(c.typical[0].split())[:_TEXT_SHOWN],
                c.nearest_known,
            )
            for c in new[:_CLUSTERS_SHOWN]
        ]
        width = len(header) - (not found.classes)
        print()
        print_table(header[:width], [row[:width] for row in table])
        print()
    print(printable(f"Wrote {CLUSTERS} and {ASSIGNMENTS} in {out}."))
