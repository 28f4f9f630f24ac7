"""`bolt cache`."""

from dataclasses import asdict
from typing import Annotated, Literal

from rich.filesize import decimal
from typer import Argument

from bolt_core import caching
from bolt_core.cli import options
from bolt_core.console import print_json_line, print_table


def cache(
    action: Annotated[
        Literal["show", "clear"], Argument(help="Whether to show the cache or to clear it.")
    ] = "show",
    kind: Annotated[
        str | None, Argument(help="Show or clear only this kind of entry, such as embeddings.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Show or clear the cached downloads and embeddings.

    BOLT caches datasets, prepared encoders, embeddings, trained stages and the answers of language
    models. An entry is reused only if its inputs and the code that made it are unchanged, so
    deleting the cache never changes a score. Several processes may share it. Models from Hugging
    Face stay in that library's own cache.

    The variable BOLT_CACHE moves the cache to another folder. If that is read-only, whatever it
    lacks is built in a temporary folder.

    BOLT_CACHE_GB limits its size, by default to 20 GB. The entries that were used longest ago are
    deleted first, but none that was used in the last hour. One encoder's embeddings may take a
    quarter of the limit.
    """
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
