"""The routes behind the labelling page."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from bolt_core.digest import content_key
from bolt_core.errors import BoltError
from bolt_datasets.labels import NONE_OF_THESE
from bolt_workflow.labelling.progress import learning_curve, suspects
from bolt_workflow.labelling.session import Session
from bolt_workflow.labelling.sheet import Entry
from bolt_workflow.labelling.summary import Labels
from bolt_workflow.web.local_page import serve_page
from bolt_workflow.web.page import build_page

_SCRIPTS = ("state.js", "view.js", "progress.js", "actions.js")
_LIKELIEST, _SUSPECTS, _EXCERPT_CHARACTERS = 9, 50, 120

Json = dict[str, Any]


class Asked(BaseModel, extra="forbid"):
    id: str


class Answer(Asked):
    """Without a label, the question is skipped."""

    label: Annotated[str, Field(min_length=1)] | None


def serve_session(
    session: Session, summary: Callable[[], Labels], port: int, on_ready: Callable[[str], object]
) -> None:
    page = build_page("label", Path(__file__).with_name("page"), _SCRIPTS)
    serve_page(page, _routes(session, summary), port, on_ready)


def _routes(session: Session, summary: Callable[[], Labels]) -> APIRouter:
    routes, lock = APIRouter(), Lock()
    offered: dict[str, Entry] = {}

    @contextmanager
    def up_to_date() -> Iterator[None]:
        with lock:
            session.refresh()
            yield

    def offer(entry: Entry) -> Json:
        offered[_id(entry)] = entry
        likeliest = [name for name in session.ranking(entry) if name != NONE_OF_THESE]
        shown = {name: getattr(entry, name) for name in ("text", "label", "suggestion", "reason")}
        return {"id": _id(entry), "likeliest": likeliest[:_LIKELIEST], **shown}

    def state() -> Json:
        labels, question, last = summary(), session.question(), None
        if session.history:
            asked, label, _ = session.history[-1]
            last = {"id": _id(asked), "text": asked.text[:_EXCERPT_CHARACTERS], "label": label}
        return {
            "question": question and offer(question),
            "last": last,
            "classes": list(labels.classes.items()),
            "none": {"label": NONE_OF_THESE, "size": labels.none_of_these},
            "answers": sum(bool(e.label) and e.reason != "given" for e in session.entries),
            "skipped": labels.skipped,
            "file": labels.path.name,
            "command": labels.command,
        }

    @routes.get("/state")
    def current() -> Json:
        with up_to_date():
            return state()

    @routes.post("/answer")
    def answer(given: Answer) -> Json:
        with up_to_date():
            if given.id not in offered:
                raise BoltError("That question was never asked. Reload the page.")
            session.answer(offered[given.id], given.label)
            return state()

    @routes.post("/undo")
    def undo(asked: Asked) -> Json:
        with up_to_date():
            if not session.history or _id(session.history[-1].question) != asked.id:
                raise BoltError("The labels have been changed elsewhere. Reload the page.")
            undone = session.undo()
            return state() | {"undone": offer(undone)}

    @routes.get("/progress")
    def progress() -> Json:
        # A lesson never changes, so the next answer need not wait for these.
        lesson = session.belief.lesson
        curve, doubted = learning_curve(lesson), suspects(lesson, session.space)
        with lock:
            return {
                "curve": [point._asdict() for point in curve],
                "measured": sum(entry.reason == "random" for entry in lesson.entries),
                "suspects": [offer(entry) for entry in doubted[:_SUSPECTS]],
            }

    return routes


def _id(question: Entry) -> str:
    return content_key(question.key, question.label)
