"""Makes a guarded application and runs it."""

import socket
from collections.abc import Collection
from contextlib import suppress
from importlib.metadata import version
from ipaddress import ip_address

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import JSONResponse

from bolt_core.errors import BoltError, first_line
from bolt_workflow.web.connection import MOST_CONNECTIONS, SPARE, Connection
from bolt_workflow.web.guard import Guard, refusal

_ACCEPTED_AT_ONCE = 16
_SECONDS_TO_FINISH = 60
_HIGHEST_PORT = 65535


def guarded_app(title: str, token: str | None, public: Collection[str], body_bytes: int) -> FastAPI:
    # FastAPI's own documentation pages would load scripts from the network.
    app = FastAPI(title=title, version=version("bolt-workflow"), docs_url=None, redoc_url=None)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=body_bytes)
    app.add_middleware(Guard, token=token, public=public)

    @app.exception_handler(RequestValidationError)
    async def first_problem(_: Request, error: RequestValidationError) -> JSONResponse:
        problem = error.errors()[0]
        return refusal(422, f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}.")

    return app


def listen(host: str, port: int, *, has_token: bool) -> socket.socket:
    """Port 0 takes any free one."""
    if not 0 <= port <= _HIGHEST_PORT:
        raise BoltError(f"--port must be from 0 to {_HIGHEST_PORT}, not {port}.")
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not has_token and not ip_address(address[0]).is_loopback:
            raise BoltError(
                f"Other machines can reach {host}, so it needs a token. Set BOLT_TOKEN."
            )
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise BoltError(f"Cannot listen on {host}, port {port}: {first_line(error)}.") from None
    # Connections inherit this. Without it, a body can wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(app: FastAPI, listener: socket.socket) -> None:
    """Until a signal arrives, and then until the requests in flight are answered."""
    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="error",
        ws="none",
        proxy_headers=False,
        http=Connection,
        limit_concurrency=MOST_CONNECTIONS + SPARE,
        backlog=_ACCEPTED_AT_ONCE,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    with suppress(KeyboardInterrupt):
        _Server(config).run([listener])


class _Server(uvicorn.Server):
    """asyncio accepts a whole backlog at once, which could use up the process's files.

    So it is given a short one, and the system's queue is lengthened afterwards.
    """

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for listener in sockets or ():
            listener.listen(2 * MOST_CONNECTIONS)
