"""What the server tells Prometheus.

- `bolt_unknown_rate` is the share of the last 1,000 texts that was rejected. If it stays above the
  model's `--false-reject`, run `bolt discover` on recent texts.
- `bolt_texts_total` and `bolt_unknown_texts_total` count the classified texts and the rejected
  ones.
- `bolt_requests_total` counts the calls of `/predict` by `status`, and `bolt_request_seconds` is a
  histogram of the answered ones.
- `bolt_batches_total` counts the calls of the model, and `bolt_queued_texts` the texts that are not
  yet answered.
- `bolt_model_info` has the model's `id`, `created` and `method` as labels.
- On Linux, the metrics that start with `process_` give memory and CPU time.
"""

from collections import deque
from collections.abc import Mapping, Sequence
from time import perf_counter
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_RECENT_TEXTS = 1_000
_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


class Metrics:
    def __init__(self, model: Mapping[str, Any]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        Info("bolt_model", "The model that is served.", registry=registry).info(
            {name: model[name] or "" for name in ("id", "created", "method")}
        )
        self.requests = Counter(
            "bolt_requests", "Calls of /predict.", ["status"], registry=registry
        )
        self.seconds = Histogram(
            "bolt_request_seconds", "Time to answer /predict.", buckets=_SECONDS, registry=registry
        )
        self.queued = Gauge("bolt_queued_texts", "Texts not yet answered.", registry=registry)
        self._batches = Counter("bolt_batches", "Calls of the model.", registry=registry)
        self._texts = Counter("bolt_texts", "Texts classified.", registry=registry)
        self._unknown = Counter("bolt_unknown_texts", "Texts found unknown.", registry=registry)
        self._rate = Gauge(
            "bolt_unknown_rate",
            f"The share of the last {_RECENT_TEXTS} texts found unknown.",
            registry=registry,
        )
        self._recent: deque[bool] = deque(maxlen=_RECENT_TEXTS)

    def count_batch(self, is_unknown: Sequence[bool]) -> None:
        self._batches.inc()
        self._texts.inc(len(is_unknown))
        self._unknown.inc(sum(is_unknown))
        self._recent.extend(is_unknown)
        self._rate.set(sum(self._recent) / len(self._recent))


class CountRequests:
    """The outermost layer, so that it sees refusals too."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = perf_counter()

        async def counting(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._metrics.requests.labels(message["status"]).inc()
                if message["status"] == 200:
                    self._metrics.seconds.observe(perf_counter() - started)
            await send(message)

        await self._app(scope, receive, counting if scope.get("path") == "/predict" else send)
