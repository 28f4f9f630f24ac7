"""`bolt new-plugin`."""

from pathlib import Path
from shlex import quote
from typing import Annotated

from typer import Argument, Option

from bolt_core import scaffold
from bolt_core.cli import options
from bolt_core.console import print_json_line


def new_plugin(
    name: Annotated[str, Argument(help="The method's name, such as my-method.")],
    out: Annotated[
        Path | None,
        Option("--out", "-o", help="The new folder to write. The default is bolt-NAME."),
    ] = None,
    task: Annotated[
        str,
        Option(
            help="The method's task: ostc to classify texts and reject unknown ones, or gcd to "
            "discover new classes."
        ),
    ] = "ostc",
    json: options.Json = False,
) -> None:
    """Write a plugin package with a small working method and its tests."""
    folder = scaffold.new_plugin(name, out, task)
    if json:
        print_json_line({"folder": str(folder)})
    else:
        print(f"Wrote {folder}. To install and test it:\n")
        print(f"  cd {quote(str(folder))}\n  pip install --no-deps -e .\n  pytest")
