"""Runs every check."""

from collections import Counter
from contextlib import nullcontext
from os import PathLike

from bolt_core.building import create_encoder
from bolt_core.dataset import Dataset
from bolt_core.encoder import AnyEncoder
from bolt_datasets import TableSource, TextColumn, detect_language, table_writer
from bolt_workflow.auditing.corpus import read_corpus
from bolt_workflow.auditing.findings import Audit
from bolt_workflow.auditing.labels import look_alikes, missing_labels, tiny_classes
from bolt_workflow.auditing.leaks import labels_in_texts
from bolt_workflow.auditing.repeats import conflicts, duplicates, overlaps
from bolt_workflow.auditing.texts import empty_texts, truncated_texts
from bolt_workflow.auditing.wrong_labels import wrong_labels

# With few examples, n-grams alone find few wrong labels. With many, a transformer is slow.
_LITTLE_TEXT_CHARACTERS = 300_000
_CHECKS = (
    labels_in_texts,
    overlaps,
    conflicts,
    look_alikes,
    tiny_classes,
    truncated_texts,
    empty_texts,
    duplicates,
    missing_labels,
)


def audit(
    data: TableSource | Dataset,
    *,
    out: str | PathLike[str] | None = None,
    text_column: TextColumn = None,
    label_column: str | None = None,
    unknown_label: str | None = None,
    encoder: str | AnyEncoder | None = None,
) -> Audit:
    """Find duplicates, leaked labels, wrong labels and other faults in a dataset.

    Args:
        data: A table, a folder with train, dev and test files, a `Dataset` or a dataset's name.
            Labels are optional.
        out: A file in which to write a row for each case that is found.
        encoder: The encoder by which wrong labels are found. The default is `auto` for up to
            300,000 characters of text, and the quicker `tfidf` for more.
        text_column, label_column, unknown_label: See :mod:`bolt_workflow`.

    Returns:
        The `Audit`.

    Example:
        >>> from bolt_workflow import audit
        >>> rows = {"text": ["Where is it?", "where is it"], "label": ["delivery", "refund"]}
        >>> audit(rows, encoder="tfidf").findings[0].summary
        '1 text has more than one label.'
    """
    corpus = read_corpus(data, text_column, label_column, unknown_label)
    if encoder is None:
        encoder = "auto" if sum(map(len, corpus.texts)) <= _LITTLE_TEXT_CHARACTERS else "tfidf"
    if isinstance(encoder, str):
        encoder = create_encoder(encoder, language=detect_language(corpus.texts))
    with nullcontext() if out is None else table_writer(out, inputs=corpus.paths) as writer:
        findings = [finding for check in _CHECKS for finding in check(corpus)]
        findings += wrong_labels(corpus, encoder)
        report = Audit(
            name=corpus.name,
            rows=dict(Counter(corpus.parts)),
            classes=len(set(corpus.labels) - {None, corpus.unknown_label}),
            findings=sorted(
                (finding for finding in findings if finding.cases),
                key=lambda finding: finding.severity != "problem",
            ),
        )
        if writer:
            writer.write(report.columns())
    return report
