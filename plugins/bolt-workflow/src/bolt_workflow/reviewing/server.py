"""`review`: a local page on which to judge a discovery."""

from collections.abc import Callable
from contextlib import suppress
from os import PathLike

from bolt_core.atomic import is_protected
from bolt_core.errors import BoltError
from bolt_workflow.discovery.page import page, write_static_page
from bolt_workflow.discovery.stored import PAGE, StoredDiscovery
from bolt_workflow.reviewing.session import Session
from bolt_workflow.web import require_extra


def review(
    folder: str | PathLike[str], *, port: int = 0, on_ready: Callable[[str], object] = print
) -> None:
    """Serve a local page on which to accept, rename, merge or ignore new clusters.

    It runs until you press Ctrl-C, and needs the extra `serve`. Each decision is saved at once in
    the folder's `decisions.csv`. The page's map shows about 3,000 texts, with an island for each
    cluster. Similar clusters tend to lie near each other, but the distances are only a hint.

    Args:
        folder: The folder of a discovery.
        port: The port on which to serve the page. 0 takes any free one.
        on_ready: A function that is called with the page's secret address.

    Example:
        >>> from bolt_workflow import review
        >>> review("found")
        http://127.0.0.1:.../#...
    """
    require_extra("review")
    from bolt_workflow.reviewing.app import review_routes
    from bolt_workflow.web.local_page import serve_page

    discovery = StoredDiscovery.open(folder)
    session = Session(discovery)
    serve_page(page(), review_routes(session), port, on_ready)
    # A discovery that was run again has no decisions to put back.
    with suppress(BoltError):
        session.restore()
    if not any(map(is_protected, (discovery.folder, discovery.folder / PAGE))):
        write_static_page(StoredDiscovery.open(folder))
