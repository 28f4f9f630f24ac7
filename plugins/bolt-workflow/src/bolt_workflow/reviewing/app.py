"""The review server's routes."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel
from starlette.responses import JSONResponse

from bolt_workflow.discovery.decisions import Verdict
from bolt_workflow.discovery.page import overview, verdicts
from bolt_workflow.reviewing.session import Session


class Change(BaseModel, extra="forbid"):
    decision: str | None = None
    name: str | None = None
    into: str | None = None


class Removal(BaseModel, extra="forbid"):
    removed: bool


def review_routes(session: Session) -> APIRouter:
    app = APIRouter()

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
    def decide(cluster: int, change: Change) -> dict[int, Any]:
        """What is left out stays as the file has it. The answer follows the write to disk."""
        with session.decisions() as decisions:
            old = decisions.verdicts.get(cluster, Verdict("", ""))
            if change.decision is not None:
                old = replace(old, into="")
            decisions.decide(cluster, replace(old, **change.model_dump(exclude_none=True)))
            decisions.save()
            return verdicts(decisions)

    @app.post("/texts/{index}")
    def remove(index: int, change: Removal) -> bool:
        session.set_removed(index, change.removed)
        return change.removed

    return app
