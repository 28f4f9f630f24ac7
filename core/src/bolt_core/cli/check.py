"""`bolt check`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Exit

from bolt_core import contract
from bolt_core.cli import options
from bolt_core.console import print_json_line, printable

_SOME_FAILED = 1


def check(
    method: Annotated[str, Argument(help="A method's name, or file.py:Class.")],
    encoder: options.EncoderName = None,
    dataset: options.DatasetName = None,
    assignments: options.Assignments = None,
    json: options.Json = False,
) -> None:
    """Test that a method behaves as BOLT expects.

    This fits the method a few times, and says how to mend each check that fails. A note names an
    optional part that the method lacks. The exit status is 1 if a check fails.
    """
    settings = options.parse_assignments(assignments)
    checks = contract.check(method, encoder=encoder, dataset=dataset, settings=settings)
    for each in checks:
        if json:
            print_json_line(asdict(each))
        elif each.passed and not each.is_note:
            print(f"ok    {each.name}")
        else:
            print(
                f"{'note' if each.is_note else 'FAIL'}  {each.name}\n      {printable(each.advice)}"
            )
    if not all(each.passed for each in checks):
        raise Exit(_SOME_FAILED)
