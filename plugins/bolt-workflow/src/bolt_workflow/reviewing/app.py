"""The review server's routes."""

from typing import Annotated, Any

from fastapi import Body, FastAPI, Query, Request
from starlette.responses import HTMLResponse, JSONResponse

from bolt_core.errors import BoltError
from bolt_workflow.discovery.decisions import Verdict
from bolt_workflow.discovery.page import overview, page, verdicts
from bolt_workflow.reviewing.session import Session
from bolt_workflow.web.guard import refusal
from bolt_workflow.web.hosting import guarded_app

_BODY_BYTES = 65_536
_NO_FRAMING = {"Content-Security-Policy": "frame-ancestors 'none'", "X-Frame-Options": "DENY"}


def review_app(session: Session, token: str) -> FastAPI:
    app = guarded_app("bolt review", token, {"/"}, _BODY_BYTES)

    @app.exception_handler(BoltError)
    @app.exception_handler(OSError)
    async def explain(_: Request, error: Exception) -> JSONResponse:
        return refusal(409, str(error))

    @app.get("/")
    def empty_page() -> HTMLResponse:
        return HTMLResponse(page(), headers=_NO_FRAMING)

    @app.get("/overview")
    def get_overview() -> JSONResponse:
        with session.decisions() as decisions:
            return JSONResponse(overview(session.discovery, decisions))

    @app.get("/texts")
    def get_texts(
        cluster: int | None = None, search: str = "", offset: Annotated[int, Query(ge=0)] = 0
    ) -> dict[str, Any]:
        return session.texts(cluster, search, offset)

    @app.post("/clusters/{cluster}")
    def decide(
        cluster: int,
        decision: Annotated[str | None, Body()] = None,
        name: Annotated[str | None, Body()] = None,
        into: Annotated[str, Body()] = "",
    ) -> dict[int, Any]:
        """What is left out stays as the file has it. The answer follows the write to disk."""
        with session.decisions() as decisions:
            old = decisions.verdicts.get(cluster, Verdict("", ""))
            if decision is None:
                decision, into = old.decision, old.into
            decisions.decide(cluster, Verdict(decision, old.name if name is None else name, into))
            decisions.save()
            return verdicts(decisions)

    @app.post("/texts/{index}")
    def remove(index: int, removed: Annotated[bool, Body(embed=True)]) -> bool:
        session.set_removed(index, removed)
        return removed

    return app
