"""`serve`: a fitted classifier behind HTTP."""

from collections.abc import Callable
from os import PathLike

from bolt_core import progress
from bolt_core.errors import BoltError
from bolt_datasets import TableSource, TextColumn
from bolt_workflow.classifier import Classifier
from bolt_workflow.serving.limits import Limits
from bolt_workflow.web import require_extra

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8000


def serve(
    model: str | PathLike[str],
    *,
    host: str = DEFAULT_HOST,
    port: int = DEFAULT_PORT,
    token: str | None = None,
    max_body: int = Limits.body_bytes,
    max_batch: int = Limits.batch,
    max_queue: int = Limits.queue,
    false_reject: float | None = None,
    min_confidence: float | None = None,
    top_k: int = 1,
    explain: bool = False,
    labeled: TableSource | None = None,
    text_column: TextColumn = None,
    label_column: str | None = None,
    on_ready: Callable[[str], object] = print,
) -> None:
    """Answer `POST /predict` until interrupted. `on_ready` is given the server's address.

    The options of `predict` hold for a request that does not give its own. A request that asks
    for an explanation also gets the nearest rows of `labeled`.
    """
    require_extra("serve")
    from bolt_workflow.serving.app import Asked, prediction_app
    from bolt_workflow.web import hosting

    limits = Limits(max_body, max_batch, max_queue)
    if token and not all("!" <= character <= "~" for character in token):
        raise BoltError("The token must be ASCII, without spaces or line ends.")
    with hosting.listen(host, port, has_token=bool(token)) as listener:
        # Nothing made from a client's text may reach the disk.
        classifier = Classifier.load(model, preferred_settings={"cache": False})
        classifier = classifier.at(false_reject, min_confidence)
        examples = None if labeled is None else classifier.index(labeled, text_column, label_column)
        # Encoders load on first use, which no request should wait for.
        classifier.columns_of(classifier.sample_answer, [None])
        classifier.checked(top_k)
        progress.hide()
        app = prediction_app(
            classifier, limits, token, Asked(top_k=top_k, explain=explain), examples
        )
        on_ready(hosting.url_of(listener))
        hosting.run(app, listener)
