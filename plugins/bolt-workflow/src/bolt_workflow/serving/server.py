"""`serve`: a fitted classifier behind HTTP."""

from collections.abc import Callable
from os import PathLike

from bolt_core import progress
from bolt_core.errors import BoltError
from bolt_datasets import TableSource, TextColumn
from bolt_workflow.classifier import Classifier
from bolt_workflow.referring import with_teacher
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
    teacher: str | PathLike[str] | None = None,
    doubtful: float | None = None,
    text_column: TextColumn = None,
    label_column: str | None = None,
    on_ready: Callable[[str], object] = print,
) -> None:
    """Serve a fitted model over HTTP, until Ctrl-C or SIGTERM. It needs the extra `serve`.

    Requests that arrive while the model is busy are scored together. No text is logged, and nothing
    that is made from a text reaches the disk. When the server is stopped, the requests in flight
    get up to 60 seconds to finish.

    Args:
        model: The model's folder.
        host: The address to listen on. One that other machines can reach needs a `token`.
        port: The port to listen on. 0 takes any free one.
        token: The bearer token that clients must send.
        max_body: The most bytes in a request.
        max_batch: The most texts in a request.
        max_queue: The most texts that may be waiting for an answer.
        false_reject, min_confidence, top_k, explain: These are as for `predict`, and hold for any
            request that does not give its own.
        labeled: A labelled table, whose most similar rows are added to each explanation. Every
            client can then read its rows.
        teacher: For a model that `distill` made, the folder of the model that it imitates. That
            one then answers the most doubtful texts.
        doubtful: The share of texts to pass to `teacher`. The default is 0.1.
        on_ready: A function that is called with the server's address.
        text_column, label_column: These describe `labeled`. See :mod:`bolt_workflow`.

    Example:
        >>> from bolt_workflow import serve
        >>> serve("model", port=0)
        http://127.0.0.1:...
    """
    require_extra("serve")
    from bolt_workflow.serving.app import Asked, prediction_app
    from bolt_workflow.web import hosting

    limits = Limits(max_body, max_batch, max_queue)
    if token and not all("!" <= character <= "~" for character in token):
        raise BoltError("The token must be ASCII, without spaces or line ends.")

    def ready(folder: str | PathLike[str]) -> Classifier:
        # Nothing made from a client's text may reach the disk.
        classifier = Classifier.load(folder, preferred_settings={"cache": False})
        classifier = classifier.at(false_reject, min_confidence)
        # Encoders load on first use, which no request should wait for.
        classifier.columns_of(classifier.sample_answer, [None])
        classifier.checked(top_k)
        return classifier

    with hosting.listen(host, port, has_token=bool(token)) as listener:
        classifier = ready(model)
        answerer = with_teacher(classifier, None if teacher is None else ready(teacher), doubtful)
        examples = None if labeled is None else classifier.index(labeled, text_column, label_column)
        progress.hide()
        app = prediction_app(answerer, limits, token, Asked(top_k=top_k, explain=explain), examples)
        on_ready(hosting.url_of(listener))
        hosting.run(app, listener)
