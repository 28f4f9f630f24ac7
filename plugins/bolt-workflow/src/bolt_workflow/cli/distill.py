"""`bolt distill`."""

from typing import Annotated

from typer import Argument, Option

from bolt_core.cli import options
from bolt_core.console import print_json_line, printable
from bolt_workflow import distilling
from bolt_workflow.cli import answering


def distill(
    model: answering.Model,
    traffic: Annotated[
        str,
        Argument(
            help="A file of unlabelled texts like those that the student will classify. Give "
            "5,000 or more if you can."
        ),
    ],
    out: Annotated[str, Option("--out", "-o", help="The model folder to write.")],
    text_column: options.TextColumn = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Make a much faster model that imitates a fitted one.

    The fitted model, called the teacher, answers your unlabelled texts. The new one, called the
    student, learns those answers from the words alone, and so needs no encoder.
    """
    student = distilling.distill(model, traffic, out=out, text_column=text_column, seed=seed)
    if json:
        print_json_line({"model": out, **student.description, **student.distillation})
        return
    found = distilling.Distillation(**student.distillation)
    print(printable(f"Saved {out}, a student of {model} that learned {found.learned:,} texts."))
    print(f"On {found.held_out:,} other texts:")
    print(f"  It gives the teacher's prediction for {found.agreement:.1%}.")
    if found.class_agreement is not None:
        print(f"  It gives the same class to {found.class_agreement:.1%} of the accepted ones.")
    print(f"  It rejects {found.unknown:.1%}, and the teacher {found.teacher_unknown:.1%}.")
    print(
        f"  With `bolt predict --teacher`, the teacher answers {found.referred:.1%}, "
        f"and they agree on {found.referred_agreement:.1%}."
    )
    print(
        f"  It is {found.speed_up:.1f} times as fast: {found.speed:,.0f} texts a second, "
        f"against {found.teacher_speed:,.0f}."
    )
