"""`bolt list`."""

from itertools import groupby
from typing import Annotated, Any

from typer import Argument

from bolt_core.catalogue import KINDS, list_installed
from bolt_core.cli import options
from bolt_core.console import print_json_line, print_table

#: Headings for the fields of a record whose keys do not explain themselves.
_HEADINGS = {"encoder": "default encoder", "gives": "outputs"}


def list_(
    kind: Annotated[
        str | None, Argument(help=f"List only one of these kinds: {', '.join(KINDS)}.")
    ] = None,
    name: Annotated[
        str | None, Argument(help="Show only the one with this name, with its settings.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Show the installed methods, datasets, encoders and metrics.

    To see one of them with its settings, give its name, as in `bolt list ostc-fast`.
    """
    if not name and kind not in KINDS:
        kind, name = None, kind
    records = list_installed(kind, name)
    if json:
        for record in records:
            print_json_line(record)
    elif name:
        for record in records:
            _print_in_full(record)
    elif not records:
        print("Nothing is installed yet. The README says how to add a plugin.")
    else:
        for each, group in groupby(records, key=lambda record: record["kind"]):
            members = list(group)
            columns = [key for key in ("name", "task", "language", "summary") if key in members[0]]
            rows = [[member[key] for key in columns] for member in members]
            print_table([""] * len(columns), rows, f"{each.capitalize()}s")
            print()


def _print_in_full(record: dict[str, Any]) -> None:
    rows = [
        (key, ("\n" if key == "departures" else ", ").join(value))
        if isinstance(value, list)
        else (key, value)
        for key, value in record.items()
        if key not in ("kind", "name", "settings") and value not in ("", [])
    ]
    print_table(["", ""], [(_HEADINGS.get(key, key), text) for key, text in rows], record["name"])
    if record.get("settings"):
        print()
        print_table(["setting", "default", "meaning"], [[*s.values()] for s in record["settings"]])
