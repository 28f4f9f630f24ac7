"""Keeps out strangers, and other pages in the user's browser.

The server listens on 127.0.0.1. Any `--host` that other machines can reach needs a token in
`BOLT_TOKEN`, or in `--token`, which other users of the machine can see. Clients then send
`Authorization: Bearer TOKEN`, or get 401. The server speaks plain HTTP, so put a proxy with TLS in
front of it.

A request from another web page gets 403. Without a token, so does any `Host` but `localhost` or a
loopback address, so a proxy that passes on its own name needs a token.
"""

import re
from collections.abc import Collection
from secrets import compare_digest

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?", re.IGNORECASE)


def refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)


class Guard:
    """With a `token`, every path but the `public` ones needs it as a bearer token."""

    def __init__(self, app: ASGIApp, token: str | None, public: Collection[str]) -> None:
        self._app = app
        self._token = token
        self._public = public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = self._check(scope) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send)

    def _check(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if "origin" in headers and headers["origin"].partition("://")[2] != host:
            return refusal(403, "Requests from other web pages are refused.")
        if not self._token:
            # A page can point its own domain at 127.0.0.1, but it cannot change the Host header.
            if not _LOOPBACK_HOST.fullmatch(host):
                return refusal(403, "Without a token, the Host must be localhost or 127.0.0.1.")
        elif scope["path"] not in self._public:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            matches = compare_digest(given.encode("latin-1"), self._token.encode())
            if scheme.lower() != "bearer" or not matches:
                challenge = {"WWW-Authenticate": "Bearer"}
                return refusal(401, "Send the token as 'Authorization: Bearer TOKEN'.", challenge)
        # A browser sends JSON to another site only with a permission that is never given here.
        media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
        if scope["method"] == "POST" and media_type != "application/json":
            return refusal(415, "Send JSON, with 'Content-Type: application/json'.")
        return None
