"""`bolt review`."""

from typing import Annotated

from typer import Argument

from bolt_core.cli import options
from bolt_workflow.cli.local_page import Browser, Port, announcer
from bolt_workflow.reviewing import server


def review(
    folder: Annotated[str, Argument(help="A folder that `bolt discover` wrote.")],
    port: Port = 0,
    browser: Browser = True,
    json: options.Json = False,
) -> None:
    """Accept, rename, merge or ignore the new clusters, on a local page.

    The page saves each decision as you make it. When you have finished, press Ctrl-C, and run `bolt
    promote` to fit a model with the accepted clusters.
    """
    server.review(folder, port=port, on_ready=announcer("Review", browser=browser, json=json))
