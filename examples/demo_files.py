"""Writes three CSV files of model-written messages to a shop, for the tutorials.

labelled.csv lacks three of the twelve classes. inbox.csv has all twelve, without their labels.
test.csv has all twelve with their labels. No message is in two files.
"""

from bolt_core import load_dataset
from bolt_datasets import table_writer

HIDDEN = {"product_question", "update_details", "sign_in_problem"}

demo = load_dataset("demo")
train, dev, test = (
    list(zip(part.texts, part.labels, strict=True)) for part in (demo.train, demo.dev, demo.test)
)
labelled = [row for row in train if row[1] not in HIDDEN]
inbox = [row for row in train if row[1] in HIDDEN] + dev + test[::2]

for name, rows in {"labelled.csv": labelled, "test.csv": test[1::2]}.items():
    with table_writer(name) as writer:
        writer.write({"text": [text for text, _ in rows], "label": [label for _, label in rows]})
with table_writer("inbox.csv") as writer:
    writer.write({"text": sorted(text for text, _ in inbox)})
print("Wrote labelled.csv, inbox.csv and test.csv.")
