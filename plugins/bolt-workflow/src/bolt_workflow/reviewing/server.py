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
    """Serve the page on loopback until interrupted. `on_ready` is given its secret address."""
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
