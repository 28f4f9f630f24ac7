"""`bolt predict`."""

import logging
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bolt_core.cli import options
from bolt_core.console import print_json_line
from bolt_core.errors import BoltError
from bolt_datasets import open_table
from bolt_workflow import predicting
from bolt_workflow.classifier import Classifier
from bolt_workflow.records import as_records

logger = logging.getLogger("bolt")


def predict(
    model: Annotated[str, Argument(help="A folder that `bolt fit` wrote.")],
    file: Annotated[str | None, Argument(help="The texts, or - for standard input.")] = None,
    text: Annotated[
        list[str] | None, Option(help="A text, in place of a file. Repeatable.")
    ] = None,
    out: Annotated[
        str | None,
        Option(
            "--out", "-o", help="A .csv, .tsv, .jsonl, .parquet or .xlsx file. Default: stdout."
        ),
    ] = None,
    top_k: Annotated[int, Option(help="Also give the next nearest classes.")] = 1,
    text_column: options.TextColumn = None,
    json: options.Json = False,
) -> None:
    """Add prediction, is_unknown, nearest and score to each row."""
    if text and file:
        raise BoltError("Give a file or --text, not both.")
    if not text and not file and sys.stdin.isatty():
        raise BoltError("Nothing to classify. Give a file, --text, or standard input.")
    if file and " " in file and not Path(file).suffix and not Path(file).exists():
        raise BoltError(f"There is no file '{file}'. To classify that text, put --text before it.")
    data = text or file or "-"
    if json and out in (None, "-"):
        table = open_table(data, text_column=text_column)
        for columns in predicting.predicted_batches(Classifier.load(model), table, top_k):
            for record in as_records([columns]):
                print_json_line(record)
        return
    written = predicting.predict(model, data, out=out or "-", top_k=top_k, text_column=text_column)
    if json:
        print_json_line({"out": out, "rows": written.rows, "unknown": written.unknown})
    elif out not in (None, "-"):
        logger.info("Wrote %s: %d rows, of which %d unknown.", out, written.rows, written.unknown)
