"""`bolt cache`."""

from dataclasses import asdict
from typing import Annotated, Literal

from rich.filesize import decimal
from typer import Argument

from bolt_core import caching
from bolt_core.cli import options
from bolt_core.console import print_json_line, print_table


def cache(
    action: Annotated[Literal["show", "clear"], Argument()] = "show",
    kind: Annotated[str | None, Argument(help="Only this kind, such as embeddings.")] = None,
    json: options.Json = False,
) -> None:
    """Show or clear the cache. BOLT_CACHE moves it, and BOLT_CACHE_GB bounds it."""
    usage = caching.cache(clear=action == "clear", kind=kind)
    if json:
        for each in usage:
            print_json_line(asdict(each))
        return
    total = decimal(sum(each.bytes for each in usage))
    state = (
        f"cleared {total}" if action == "clear" else f"{total} of {decimal(caching.size_limit())}"
    )
    print(f"{caching.cache_root()}: {state}")
    if usage:
        rows = [(each.kind, each.entries, decimal(each.bytes)) for each in usage]
        print_table(["kind", "entries", "size"], rows)
