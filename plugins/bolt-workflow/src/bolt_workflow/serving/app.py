"""The prediction server's routes.

- `POST /predict` takes `{"texts": [...]}`, and returns `{"predictions": [...]}` in the same order.
  Each prediction has the `text` and the columns of `bolt predict`. The header `Bolt-Model` holds
  the id of the model that answered.
- `GET /model` returns the model's `description`: its id, origin, method, encoder and classes.
- `GET /health` returns `{"status": "ok"}` once the model is loaded. It needs no token.
- `GET /openapi.json` returns the OpenAPI description.
- `GET /metrics` returns Prometheus metrics.

Beside its texts, a request may give `false_reject`, `min_confidence`, `top_k` and `explain`, in
place of the server's options of those names. A body that is not `application/json` gets 415. A body
of the wrong shape gets 422, as does an unknown field, an option that the model cannot serve, and
any query parameter.
"""

import json
import logging
import re
from collections import defaultdict
from typing import Any

from fastapi import FastAPI, Request
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field
from starlette.responses import PlainTextResponse, Response

from bolt_core.errors import BoltError
from bolt_datasets.cells import plain_text, tidy
from bolt_workflow.classifier import Classifier
from bolt_workflow.explaining import ExampleIndex
from bolt_workflow.records import as_records
from bolt_workflow.referring import Referral
from bolt_workflow.serving.batcher import Answers, Batcher
from bolt_workflow.serving.limits import Limits, request_cost
from bolt_workflow.serving.metrics import CountRequests, Metrics
from bolt_workflow.web.guard import refusal
from bolt_workflow.web.hosting import guarded_app

logger = logging.getLogger("bolt")

_OPTION = re.compile(r"--([\w-]+)")
_REFUSALS: dict[int | str, dict[str, Any]] = {
    401: {"description": "The bearer token is missing or wrong."},
    413: {"description": "The body is too large, or holds too many texts."},
    422: {"description": "The body has the wrong shape, or an option that the model cannot serve."},
    503: {"description": "The queue is full. Try again after Retry-After seconds."},
}


class Asked(BaseModel, extra="forbid", strict=True, frozen=True):
    """The options of a request. One that is left out has the server's value."""

    false_reject: float | None = Field(
        default=None, description="The share of known texts to reject."
    )
    min_confidence: float | None = Field(default=None, description="Rejects what is less certain.")
    top_k: int | None = Field(
        default=None, description="Adds support, nearest_2, support_2 and so on."
    )
    explain: bool | None = Field(
        default=None, description="Adds explanation, and any nearest examples."
    )


class Texts(Asked, frozen=True):
    texts: list[str] = Field(fail_fast=True)


class Prediction(BaseModel, extra="allow"):
    text: str
    prediction: str | None = Field(description="The class, or null for an unknown text.")
    is_unknown: bool
    nearest: str | None = Field(description="The nearest known class.")
    score: float | None = Field(description="Higher means more unknown.")
    confidence: float | None = Field(description="The chance that `nearest` is right.")
    reason: str | None = Field(description="Why the text was rejected, or null.")


class Predictions(BaseModel):
    predictions: list[Prediction]


def prediction_app(
    answerer: Classifier | Referral,
    limits: Limits,
    token: str | None,
    defaults: Asked,
    examples: ExampleIndex | None,
) -> FastAPI:
    if isinstance(answerer, Referral):
        model = answerer.student.description | {"teacher": answerer.teacher.description}
    else:
        model = answerer.description
    metrics, headers = Metrics(model), {"Bolt-Model": str(model["id"])}
    app = guarded_app("bolt serve", token, {"/health"}, limits.body_bytes)
    app.add_middleware(CountRequests, metrics=metrics)

    def answer(items: list[tuple[Asked, str]]) -> Answers:
        """The model is called once for each set of options."""
        texts_of = defaultdict(list)
        for asked, text in items:
            texts_of[asked].append(text)
        answers = {}
        for asked, texts in texts_of.items():
            tidied = [plain_text(tidy(text)) for text in texts]
            columns = answerer.columns(tidied, **dict(asked))
            if examples and asked.explain:
                columns |= examples.columns(tidied)
            metrics.count_batch(columns["is_unknown"])
            answers[asked] = iter(as_records([{"text": texts, **columns}]))
        return [next(answers[asked]) for asked, _ in items]

    batcher = Batcher(answer, limits.batch)
    metrics.queued.set_function(lambda: batcher.queued)

    @app.post("/predict", response_model=Predictions, responses=_REFUSALS)
    async def predict(body: Texts, request: Request) -> Response:
        """One prediction for each text, in order."""
        if request.query_params:
            return refusal(422, "/predict takes no query parameters.")
        given = {name: value for name, value in body if name != "texts" and value is not None}
        asked = defaults.model_copy(update=given)
        top_k = min(asked.top_k or 0, len(model["classes"]))
        try:
            answerer.checked(top_k, asked.false_reject, asked.min_confidence)
        except BoltError as error:
            return refusal(422, _OPTION.sub(lambda name: name[1].replace("-", "_"), str(error)))
        count, cost = len(body.texts), request_cost(body.texts, top_k, bool(asked.explain))
        if cost > limits.batch:
            weighed = f", which count as {cost} with these options" if cost > count else ""
            return refusal(413, f"Got {count} texts{weighed}, and the limit is {limits.batch}.")
        if batcher.queued + cost > limits.queue:
            return refusal(503, "The queue is full. Try again shortly.", {"Retry-After": "1"})
        try:
            predictions = (
                await batcher([(asked, text) for text in body.texts], cost) if count else []
            )
        except Exception as error:
            # An error's message may quote a text.
            logger.error("The model failed with %s.", type(error).__name__)
            return refusal(500, "The model failed. Try `bolt predict` on these texts.")
        content = json.dumps({"predictions": predictions})
        return Response(content, headers=headers, media_type="application/json")

    @app.get("/model")
    async def which_model() -> dict[str, Any]:
        """The model's id, provenance, method, encoder and classes, and any teacher's."""
        return model

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is loaded. It needs no token."""
        return {"status": "ok"}

    @app.get("/metrics", response_class=PlainTextResponse)
    async def prometheus_metrics() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return app
