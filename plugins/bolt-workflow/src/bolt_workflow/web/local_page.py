"""Serves a page to the person at this machine, at a secret address.

The pages of `bolt label` and `bolt review` listen only on 127.0.0.1, and answer only requests with
the secret that ends their printed address. Other web pages cannot call or frame them, and they load
nothing from the network. On a remote machine, give `--port` and forward that port with SSH.
"""

from collections.abc import Callable
from secrets import token_urlsafe

from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse, JSONResponse

from bolt_core.errors import BoltError
from bolt_workflow.web import hosting
from bolt_workflow.web.guard import refusal

_BODY_BYTES = 65_536
_NO_FRAMING = {"Content-Security-Policy": "frame-ancestors 'none'", "X-Frame-Options": "DENY"}


def serve_page(page: str, routes: APIRouter, port: int, on_ready: Callable[[str], object]) -> None:
    """Serve on loopback until interrupted. `on_ready` is given the secret address.

    The `routes` need the secret, and `page` does not, so it must hold none of the user's data.
    A `BoltError` or `OSError` of a route reaches the page as its message.
    """
    token = token_urlsafe()
    app = hosting.guarded_app("BOLT", token, {"/"}, _BODY_BYTES)
    app.include_router(routes)

    @app.get("/")
    def empty_page() -> HTMLResponse:
        return HTMLResponse(page, headers=_NO_FRAMING)

    @app.exception_handler(BoltError)
    @app.exception_handler(OSError)
    async def explain(_: Request, error: Exception) -> JSONResponse:
        return refusal(409, str(error))

    with hosting.listen("127.0.0.1", port, has_token=True) as listener:
        on_ready(f"{hosting.url_of(listener)}/#{token}")
        hosting.run(app, listener)
