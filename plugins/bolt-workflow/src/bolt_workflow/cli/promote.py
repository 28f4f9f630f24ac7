"""`bolt promote`."""

from dataclasses import asdict
from pathlib import Path
from statistics import mean
from typing import Annotated

from typer import Argument, Option

from bolt_core.cli import options
from bolt_core.console import print_json_line, print_table, printable
from bolt_workflow.cli.fit import print_seeded
from bolt_workflow.fitted import SEEDED_METHOD
from bolt_workflow.promotion import promoting

_WHAT_THE_SCORE_TELLS = """
Those rows were labelled by clustering. A low F1 shows that the model cannot tell the class from
the others. A high one does not show that the cluster is one topic, or holds all of it, and F1 on
new texts can be far lower. To measure that, label some rows and give them as --test."""


def promote(
    folder: Annotated[
        str, Argument(help="A folder that `bolt discover` wrote, with your decisions.")
    ],
    out: Annotated[str, Option("--out", "-o", help="The model folder to write.")],
    model: Annotated[
        str | None,
        Option(
            help="The present model, whose encoder and settings the new one gets. It is left as "
            "it is."
        ),
    ] = None,
    labeled: Annotated[
        str | None,
        Option(
            "--labeled",
            "--labelled",
            help="The labelled file that the present model was fitted on, if there is one.",
        ),
    ] = None,
    training_out: Annotated[
        str | None,
        Option(
            help="The file in which to write the old and new labelled rows. The default is "
            "OUT-training.csv."
        ),
    ] = None,
    test: Annotated[
        str | None,
        Option(help="A labelled file that neither model has seen, on which to compare the two."),
    ] = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    unknown_label: options.UnknownLabel = None,
    json: options.Json = False,
) -> None:
    """Fit a new model in which the clusters that you accepted are classes.

    It then prints each class's F1 before and after. F1 runs from 0 to 100, and is high if the model
    finds the class's texts and gives it few others.
    """
    done = promoting.promote(
        folder,
        model=model,
        labeled=labeled,
        out=out,
        training_out=training_out,
        test=test,
        text_column=text_column,
        label_column=label_column,
        unknown_label=unknown_label,
    )
    if json:
        print_json_line(
            {
                "model": out,
                "training_file": str(done.training_file),
                "classes": done.classifier.classes,
                "added": done.added,
                "old_classes": list(map(asdict, done.old_classes)),
                "scored_on": "test" if test else "held-out",
                "new_classes": list(map(asdict, done.new_classes)),
            }
        )
        return
    print(printable(f"Saved {out}, with {len(done.classifier.classes):,} classes."))
    training_file = training_out or _spelled_like(out, done.training_file)
    print(printable(f"Its training rows are in {training_file}.\n"))
    print_table(["class", "rows"], done.added.items(), "Rows added from the clusters")
    where = "the test file" if test else "held-out rows"
    for kind, changes in (("new", done.new_classes), ("old", done.old_classes)):
        rows = [(c.label, c.rows, c.before, c.after) for c in changes]
        if rows:
            _, sizes, before, after = zip(*rows, strict=True)
            rows.append(("(mean)", sum(sizes), mean(before), mean(after)))
            print()
            print_table(
                ["class", "rows", "before", "after", "change"],
                [(c, n, f"{a:.1f}", f"{b:.1f}", f"{b - a:+.1f}") for c, n, a, b in rows],
                f"F1 of the {kind} classes, on {where}",
            )
            if kind == "new" and not test:
                print(_WHAT_THE_SCORE_TELLS)
    if done.classifier.model.spec.name == SEEDED_METHOD:
        print_seeded(done.classifier)


def _spelled_like(out: str, file: Path) -> Path:
    """The file's path as a neighbour of `out`, unless `out` is a link to some other place."""
    neighbour = Path(out).parent / file.name
    return neighbour if neighbour.expanduser().resolve() == file.resolve() else file
