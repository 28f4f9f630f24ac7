"""`bolt review`."""

import sys
import webbrowser
from threading import Thread
from typing import Annotated

from typer import Argument, Option

from bolt_core.cli import options
from bolt_core.console import print_json_line
from bolt_workflow.reviewing import server


def review(
    folder: Annotated[str, Argument(help="A folder that `bolt discover` wrote.")],
    port: Annotated[int, Option(help="0 takes any free port.")] = 0,
    browser: Annotated[bool, Option(help="In a terminal, open the page at once.")] = True,
    json: options.Json = False,
) -> None:
    """Accept, rename, merge or ignore the new clusters, on a local page."""

    def announce(url: str) -> None:
        if json:
            print_json_line({"url": url})
            return
        print(f"Review at {url}\nEach decision is saved at once. Stop with Ctrl-C.", flush=True)
        if browser and sys.stdout.isatty():
            # Some browsers return only when they are closed.
            Thread(target=webbrowser.open, args=[url], daemon=True).start()

    server.review(folder, port=port, on_ready=announce)
