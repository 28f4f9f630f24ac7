"""`review`: a local page on which to judge a discovery."""

from collections.abc import Callable
from os import PathLike
from secrets import token_urlsafe

from bolt_core.atomic import is_protected
from bolt_workflow.discovery.decisions import Decisions
from bolt_workflow.discovery.page import write_static_page
from bolt_workflow.discovery.stored import PAGE, StoredDiscovery
from bolt_workflow.reviewing.session import Session
from bolt_workflow.web import require_extra


def review(
    folder: str | PathLike[str], *, port: int = 0, on_ready: Callable[[str], object] = print
) -> None:
    """Serve the page on loopback until interrupted. `on_ready` is given its secret address."""
    require_extra("review")
    from bolt_workflow.reviewing.app import review_app
    from bolt_workflow.web import hosting

    discovery = StoredDiscovery.open(folder)
    # A mistake in the file is better reported here than on the page.
    Decisions(discovery)
    token = token_urlsafe()
    with hosting.listen("127.0.0.1", port, has_token=True) as listener:
        app = review_app(Session(discovery), token)
        on_ready(f"{hosting.url_of(listener)}/#{token}")
        hosting.run(app, listener)
    if not any(map(is_protected, (discovery.folder, discovery.folder / PAGE))):
        write_static_page(StoredDiscovery.open(folder))
