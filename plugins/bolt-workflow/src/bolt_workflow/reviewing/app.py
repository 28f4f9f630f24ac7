"""The review server's routes."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel
from starlette.responses import JSONResponse

from bolt_workflow.discovery.decisions import Mark
from bolt_workflow.reviewing.session import Session


class ClusterChange(BaseModel, extra="forbid"):
    decision: str | None = None
    name: str | None = None
    into: str | None = None
    widen: bool | None = None


class TextChange(BaseModel, extra="forbid"):
    decision: Literal["", "remove", "add"]
    cluster: int | None = None


def review_routes(session: Session) -> APIRouter:
    routes = APIRouter()

    @routes.get("/overview")
    def overview() -> JSONResponse:
        return JSONResponse(session.overview())

    @routes.get("/texts")
    def texts(
        cluster: int | None = None,
        search: str = "",
        offset: Annotated[int, Query(ge=0)] = 0,
        at: int | None = None,
    ) -> dict[str, Any]:
        return session.texts(cluster, search, offset, at)

    @routes.get("/texts/{id_}/rest")
    def rest(id_: int) -> str:
        return session.rest(id_)

    @routes.post("/clusters/{cluster}")
    def decide(cluster: int, change: ClusterChange) -> dict[str, Any]:
        return session.decide(cluster, change.model_dump(exclude_none=True))

    @routes.post("/texts/{id_}")
    def mark(id_: int, change: TextChange) -> dict[str, Any]:
        cluster = change.cluster if change.decision == "add" else None
        return session.mark(id_, Mark(change.decision, cluster))

    return routes
