"""`bolt discover`."""

from dataclasses import asdict
from shlex import quote
from typing import Annotated

from typer import Argument, Option

from bolt_core.cli import options
from bolt_core.console import print_json_line, print_table, printable
from bolt_workflow.discovery import discovering
from bolt_workflow.discovery.clusters import Cluster
from bolt_workflow.discovery.folder import Discovery
from bolt_workflow.discovery.stored import ASSIGNMENTS, CLUSTERS, PAGE, TIMELINE

_CLUSTERS_SHOWN = 15
_TEXT_SHOWN = 60
_NO_CLUSTERS = "No clusters were found. Try --classes, or a lower --min-size."
_WHY_NOTHING = """\
A new class shows only when many texts are alike and few of your labelled examples resemble them.
If you expected one, give more texts or more examples, or say how many --classes there are."""


def discover(
    file: Annotated[str, Argument(help="The file of texts to sort, or - for standard input.")],
    out: Annotated[str, Option("--out", "-o", help="The folder in which to write the clusters.")],
    labeled: Annotated[
        str | None,
        Option(
            "--labeled",
            "--labelled",
            help="A file with examples of the classes that you know, or just their names. "
            "Without it, every cluster is new.",
        ),
    ] = None,
    classes: Annotated[
        int | None,
        Option(
            help="How many classes there are, known and new together. Every cluster is then "
            "reported, however weak the evidence that it is new. By default, the number is "
            "estimated."
        ),
    ] = None,
    previous: Annotated[
        str | None,
        Option(
            help="The folder of an earlier discovery. Clusters that it also found keep their ids "
            "and names, and stay ignored if you ignored them."
        ),
    ] = None,
    min_size: Annotated[
        int, Option(help="The fewest rows that a new cluster may have.")
    ] = discovering.DEFAULT_MIN_SIZE,
    method: Annotated[
        str | None,
        Option(
            "--method",
            "-m",
            help="The discovery method. The default is gcd-open, or gcd-fast with --classes.",
        ),
    ] = None,
    encoder: options.EncoderName = None,
    assignments: options.Assignments = None,
    llm: Annotated[
        str | None,
        Option(
            help="A large language model to name and describe the new clusters. For one on a "
            "server, add --set llm.url=URL."
        ),
    ] = None,
    text_column: options.TextColumn = None,
    labeled_text_column: Annotated[
        list[str] | None,
        Option(
            "--labeled-text-column",
            "--labelled-text-column",
            metavar="NAME",
            help="The text column of the --labeled file, if it differs from --text-column.",
        ),
    ] = None,
    label_column: options.LabelColumn = None,
    unknown_label: options.UnknownLabel = None,
    date_column: Annotated[
        str | None,
        Option(
            help="The column of dates by which rows are counted over time. By default, it is "
            "found by a name such as date."
        ),
    ] = None,
    date_order: Annotated[
        str | None,
        Option(
            help="The order of day, month and year, if the dates do not show it: dmy, mdy or ymd."
        ),
    ] = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Find the new classes in unlabelled texts.

    Each row goes to a known class, to a new cluster of similar texts, or to neither. Judge the new
    clusters afterwards with `bolt review`.
    """
    found = discovering.discover(
        file,
        labeled=labeled,
        classes=classes,
        out=out,
        previous=previous,
        method=method,
        encoder=encoder,
        settings=options.parse_assignments(assignments),
        min_size=min_size,
        llm=llm,
        text_column=text_column,
        labeled_text_column=labeled_text_column,
        label_column=label_column,
        unknown_label=unknown_label,
        date_column=date_column,
        date_order=date_order,
        seed=seed,
    )
    if json:
        for cluster in found.clusters:
            print_json_line(asdict(cluster) | {"first_seen": found.first_seen(cluster)})
    else:
        _print_summary(found, out)


def _print_summary(found: Discovery, out: str) -> None:
    new, rows = found.new_clusters, found.rows
    print(
        f"New clusters: {len(new)}." if new else "Nothing new." if found.classes else _NO_CLUSTERS,
        end=" ",
    )
    print(
        f"Of {len(found.cluster):,} rows, {rows['new']:,} are in new clusters, "
        f"{rows['known']:,} in known classes and {rows['unassigned']:,} unassigned."
    )
    if found.classes and not new:
        print(_WHY_NOTHING)
    shown = [cluster for cluster in new if not cluster.is_ignored]
    if len(shown) < len(new):
        print(f"Clusters that you ignored in an earlier review: {len(new) - len(shown)}.")
    shown, left_out = shown[:_CLUSTERS_SHOWN], shown[_CLUSTERS_SHOWN:]
    if shown:
        columns: dict[str, list[object]] = {
            "cluster": [c.cluster for c in shown],
            "size": [c.size for c in shown],
            "name": [c.name for c in shown],
            "typical text": [" ".join(c.typical[0].split())[:_TEXT_SHOWN] for c in shown],
        }
        if found.classes:
            columns["nearest known"] = [c.nearest_known for c in shown]
        if found.timeline:
            columns["first seen"] = [found.first_seen(c) or "" for c in shown]
        if found.made_with["previous"]:
            columns["growth"] = list(map(_growth, shown))
        print()
        print_table(list(columns), zip(*columns.values(), strict=True))
        if left_out:
            size = sum(cluster.size for cluster in left_out)
            print(
                f"Not listed: {len(left_out):,} more, with {size:,} rows. {CLUSTERS} has them all."
            )
        print()
    tables = [CLUSTERS, ASSIGNMENTS, *([TIMELINE] if found.timeline else [])]
    print(printable(f"Wrote {', '.join(tables)} and {PAGE} in {out}."))
    if shown:
        print(printable(f"Next: bolt review {quote(out)}"))


def _growth(cluster: Cluster) -> str:
    if cluster.growth is None:
        return "not seen before"
    return f"was {cluster.previous_size}, share {cluster.growth - 1:+.0%}"
