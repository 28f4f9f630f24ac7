"""`bolt predict`."""

import logging
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from bolt_core.cli import options
from bolt_core.console import print_json_line
from bolt_core.errors import BoltError
from bolt_workflow import predicting
from bolt_workflow.classifier import Classifier
from bolt_workflow.cli import answering
from bolt_workflow.records import as_records

logger = logging.getLogger("bolt")


def predict(
    model: answering.Model,
    file: Annotated[
        str | None, Argument(help="The file of texts, or - for standard input.")
    ] = None,
    text: Annotated[
        list[str] | None,
        Option(
            "--text",
            metavar="TEXT",
            help="A text to classify, in place of a file. You can repeat this option.",
        ),
    ] = None,
    out: Annotated[
        str | None,
        Option(
            "--out",
            "-o",
            help="The .csv, .tsv, .jsonl, .parquet or .xlsx file to write. By default, CSV is "
            "printed.",
        ),
    ] = None,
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
    """Classify texts with a fitted model.

    Each row gets the columns prediction (its class, or nothing if it is rejected), is_unknown,
    nearest (the closest class), score (higher means more unknown), confidence (the chance that
    nearest is right) and reason (why it was rejected).
    """
    if text and file:
        raise BoltError("Give a file or --text, not both.")
    if not text and not file and sys.stdin.isatty():
        raise BoltError("There is nothing to classify. Give a file, --text, or standard input.")
    if file and " " in file and not Path(file).suffix and not Path(file).exists():
        raise BoltError(f"There is no file '{file}'. To classify that text, put --text before it.")
    data = text or file or "-"
    asked: dict[str, Any] = {
        "false_reject": false_reject,
        "min_confidence": min_confidence,
        "top_k": top_k,
        "explain": explain,
        "labeled": labeled,
        "label_column": label_column,
        "teacher": teacher,
        "doubtful": doubtful,
    }
    if json and out in (None, "-"):
        classifier = Classifier.load(model)
        table = classifier.open(data, text_column)
        for columns in predicting.predicted_batches(classifier, table, **asked):
            for record in as_records([columns]):
                print_json_line(record)
        return
    written = predicting.predict(model, data, out=out or "-", text_column=text_column, **asked)
    if json:
        print_json_line({"out": out, "rows": written.rows, "unknown": written.unknown})
    elif out not in (None, "-"):
        logger.info("Wrote %s: %d rows, of which %d unknown.", out, written.rows, written.unknown)
