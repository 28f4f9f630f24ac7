"""Writes labelled.csv, which lacks three of the demo's classes, and inbox.csv and test.csv."""

from bolt_core import load_dataset
from bolt_datasets import table_writer

HIDDEN = {"product_question", "update_details", "sign_in_problem"}

demo = load_dataset("demo")
rows = [row for part in (demo.train, demo.dev) for row in zip(part.texts, part.labels, strict=True)]
known = [(text, label) for text, label in rows if label not in HIDDEN]
with table_writer("labelled.csv") as writer:
    writer.write({"text": [text for text, _ in known], "label": [label for _, label in known]})
with table_writer("inbox.csv") as writer:
    writer.write({"text": [*demo.test.texts, *(text for text, label in rows if label in HIDDEN)]})
with table_writer("test.csv") as writer:
    writer.write({"text": demo.test.texts, "label": demo.test.labels})
