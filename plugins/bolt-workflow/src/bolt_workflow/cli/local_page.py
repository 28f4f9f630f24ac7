"""What the commands that open a local page share."""

import sys
import webbrowser
from collections.abc import Callable
from threading import Thread
from typing import Annotated

from typer import Option

from bolt_core.console import print_json_line

Port = Annotated[int, Option(help="The port on which to serve the page. 0 takes any free one.")]
Browser = Annotated[
    bool, Option(help="Whether to open the page in your browser, when run in a terminal.")
]


def announcer(verb: str, *, browser: bool, json: bool) -> Callable[[str], None]:
    """An `on_ready` that prints "VERB at ADDRESS", and opens the page."""

    def announce(url: str) -> None:
        if json:
            print_json_line({"url": url})
            return
        print(f"{verb} at {url}\nEach answer is saved at once. Stop with Ctrl-C.", flush=True)
        if browser and sys.stdout.isatty():
            # Some browsers return only when they are closed.
            Thread(target=webbrowser.open, args=[url], daemon=True).start()

    return announce
