"""`bolt serve`."""

from typing import Annotated

from typer import Option

from bolt_core.cli import options
from bolt_core.console import print_json_line
from bolt_workflow.cli import answering
from bolt_workflow.serving import server
from bolt_workflow.serving.limits import Limits


def serve(
    model: answering.Model,
    port: Annotated[
        int, Option(help="The port to listen on. 0 takes any free one.")
    ] = server.DEFAULT_PORT,
    host: Annotated[
        str,
        Option(help="The address to listen on. One that other machines can reach needs a token."),
    ] = server.DEFAULT_HOST,
    token: Annotated[
        str | None, Option(envvar="BOLT_TOKEN", help="The bearer token that clients must send.")
    ] = None,
    max_body: Annotated[int, Option(help="The most bytes in a request.")] = Limits.body_bytes,
    max_batch: Annotated[int, Option(help="The most texts in a request.")] = Limits.batch,
    max_queue: Annotated[
        int, Option(help="The most texts that may be waiting for an answer.")
    ] = Limits.queue,
    false_reject: answering.FalseReject = None,
    min_confidence: answering.MinConfidence = None,
    top_k: answering.TopK = 1,
    explain: answering.Explain = False,
    labeled: answering.Examples = None,
    teacher: answering.Teacher = None,
    doubtful: answering.Doubtful = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    json: options.Json = False,
) -> None:
    """Serve a fitted model over HTTP. POST /predict takes {"texts": [...]}."""

    def announce(url: str) -> None:
        if json:
            print_json_line({"url": url})
        else:
            print(f"Serving POST {url}/predict. Stop with Ctrl-C.", flush=True)

    server.serve(
        model,
        host=host,
        port=port,
        token=token,
        max_body=max_body,
        max_batch=max_batch,
        max_queue=max_queue,
        false_reject=false_reject,
        min_confidence=min_confidence,
        top_k=top_k,
        explain=explain,
        labeled=labeled,
        teacher=teacher,
        doubtful=doubtful,
        text_column=text_column,
        label_column=label_column,
        on_ready=announce,
    )
