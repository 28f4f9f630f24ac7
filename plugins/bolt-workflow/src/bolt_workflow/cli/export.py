"""`bolt export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bolt_core.cli import options
from bolt_core.console import print_json_line, printable
from bolt_workflow import exporting
from bolt_workflow.cli import answering


def export(
    model: answering.Model,
    out: Annotated[str, Option("--out", "-o", help="The model folder to write.")],
    json: options.Json = False,
) -> None:
    """Copy a model together with its encoder, so that it runs offline and without a cache."""
    exported = exporting.export(model, out)
    size = sum(file.stat().st_size for file in Path(out).expanduser().rglob("*") if file.is_file())
    if json:
        print_json_line({"model": out, "bytes": size, **exported.description})
    else:
        print(printable(f"Saved {out}: {size / 1e6:,.1f} MB, with the id {exported.id}."))
