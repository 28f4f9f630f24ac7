"""The prediction server's routes."""

import json
import logging
from typing import Any

from fastapi import FastAPI, Request
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field
from starlette.responses import PlainTextResponse, Response

from bolt_datasets.cells import plain_text, tidy
from bolt_workflow.classifier import Classifier
from bolt_workflow.records import as_records
from bolt_workflow.serving.batcher import Answers, Batcher
from bolt_workflow.serving.limits import Limits
from bolt_workflow.serving.metrics import CountRequests, Metrics
from bolt_workflow.web.guard import refusal
from bolt_workflow.web.hosting import guarded_app

logger = logging.getLogger("bolt")

_REFUSALS: dict[int | str, dict[str, Any]] = {
    401: {"description": "The bearer token is missing or wrong."},
    413: {"description": "The body is too large, or holds too many texts."},
    422: {"description": "The body is not an object whose one field is a list of texts."},
    503: {"description": "The queue is full. Try again after Retry-After seconds."},
}


class Texts(BaseModel, extra="forbid"):
    texts: list[str] = Field(fail_fast=True)


class Prediction(BaseModel):
    text: str
    prediction: str | None = Field(description="The class, or null for an unknown text.")
    is_unknown: bool
    nearest: str | None = Field(description="The nearest known class.")
    score: float | None = Field(description="Higher means more unknown.")


class Predictions(BaseModel):
    predictions: list[Prediction]


def prediction_app(classifier: Classifier, limits: Limits, token: str | None) -> FastAPI:
    metrics = Metrics()
    app = guarded_app("bolt serve", token, {"/health"}, limits.body_bytes)
    app.add_middleware(CountRequests, metrics=metrics)

    def answer(texts: list[str]) -> Answers:
        columns = classifier.columns([plain_text(tidy(text)) for text in texts])
        metrics.count_batch(columns["is_unknown"])
        records: Answers = as_records([{"text": texts, **columns}])
        return records

    batcher = Batcher(answer, limits.batch)
    metrics.queued.set_function(lambda: batcher.queued)

    @app.post("/predict", response_model=Predictions, responses=_REFUSALS)
    async def predict(body: Texts, request: Request) -> Response:
        """One prediction for each text, in order."""
        if request.query_params:
            return refusal(422, "/predict takes no query parameters.")
        if len(body.texts) > limits.batch:
            return refusal(413, f"Got {len(body.texts)} texts, and the limit is {limits.batch}.")
        if batcher.queued + len(body.texts) > limits.queue:
            return refusal(503, "The queue is full. Try again shortly.", {"Retry-After": "1"})
        try:
            predictions = await batcher(body.texts) if body.texts else []
        except Exception as error:
            # An error's message may quote a text.
            logger.error("The model failed with %s.", type(error).__name__)
            return refusal(500, "The model failed. Try `bolt predict` on these texts.")
        return Response(json.dumps({"predictions": predictions}), media_type="application/json")

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is loaded. It needs no token."""
        return {"status": "ok"}

    @app.get("/metrics", response_class=PlainTextResponse)
    async def prometheus_metrics() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return app
