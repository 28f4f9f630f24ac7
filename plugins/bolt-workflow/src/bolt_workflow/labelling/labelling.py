"""`label`: asks about the texts of an inbox that would teach a model most."""

from collections.abc import Callable
from functools import partial
from os import PathLike

from bolt_core.building import checked_seed, create_encoder
from bolt_core.encoder import AnyEncoder
from bolt_core.errors import BoltError
from bolt_datasets import Table, TableSource, TextColumn, detect_language, open_table
from bolt_datasets.cells import text_key
from bolt_datasets.labels import NONE_OF_THESE
from bolt_workflow.examples import Examples, paths_among, read_examples
from bolt_workflow.labelling.session import Session
from bolt_workflow.labelling.sheet import Entry, Sheet, fitting_a_cell
from bolt_workflow.labelling.space import TextSpace
from bolt_workflow.labelling.summary import Labels
from bolt_workflow.unlabelled import with_unlabelled
from bolt_workflow.web import require_extra


def label(
    inbox: TableSource,
    *,
    out: str | PathLike[str],
    labeled: TableSource | None = None,
    table: int | None = None,
    encoder: str | AnyEncoder | None = None,
    text_column: TextColumn = None,
    labeled_text_column: TextColumn = None,
    label_column: str | None = None,
    unknown_label: str | None = None,
    seed: int = 0,
    port: int = 0,
    on_ready: Callable[[str], object] = print,
) -> Labels:
    """Ask for the labels of the texts that would teach a model most.

    By default, this serves a local page until you press Ctrl-C, which needs the extra `serve`. Each
    answer is on disk before the page moves on.

    Args:
        inbox: A table of texts without labels.
        out: The CSV or TSV file in which to keep the labels. If it exists, the work goes on from
            there.
        labeled: A table of labelled rows or class names to start from. `out` gets these rows too.
        table: A number of texts to add to `out` for you to label in a spreadsheet, instead of
            serving a page. Several small tables teach more than one large one, because each is
            chosen with the answers to the last.
        labeled_text_column: The text column of `labeled`, if it differs from `text_column`.
        port: The port on which to serve the page. 0 takes any free one.
        on_ready: A function that is called with the page's secret address.
        text_column, label_column, unknown_label, encoder, seed: See :mod:`bolt_workflow`.

    Returns:
        `Labels`, which say what the file holds.

    Example:
        >>> from bolt_workflow import label
        >>> label("inbox.csv", out="labels.csv", table=20, encoder="tfidf").waiting
        20
    """
    if table is None:
        require_extra("label")
    elif table < 1:
        raise BoltError(f"--table must be at least 1, not {table}.")
    if labeled is None and (labeled_text_column or label_column or unknown_label):
        raise BoltError("The options for labels describe the --labeled file. Give that too.")
    sheet = Sheet(out, paths_among(inbox, labeled))
    messages = open_table(inbox, text_column=text_column)
    given = Examples()
    if labeled is not None:
        read = partial(read_examples, label_column=label_column, unknown_label=unknown_label)
        try:
            given = read(labeled, text_column=labeled_text_column or text_column)
        except BoltError:
            # A list of class names, say, has none of the inbox's columns.
            if labeled_text_column or not text_column or not isinstance(labeled, str | PathLike):
                raise
            given = read(labeled)
    session = open_session(messages, given, sheet, encoder, checked_seed(seed))
    summary = partial(Labels.of, sheet, messages, is_named=bool(text_column))
    if table is None:
        from bolt_workflow.labelling.routes import serve_session

        try:
            serve_session(session, summary, port, on_ready)
        finally:
            # A spreadsheet may have saved an older copy since the last answer.
            session.refresh()
    else:
        session.add_questions(table)
    return summary()


def open_session(
    inbox: Table, given: Examples, sheet: Sheet, encoder: str | AnyEncoder | None, seed: int
) -> Session:
    """Read the inbox, and add to the sheet the given rows that it lacks."""
    read = (fitting_a_cell(text) for batch in inbox.batches() for text in batch.texts)
    sample = with_unlabelled(Examples(), read).unlabelled
    if not (texts := list({text_key(text): text for text in sample}.values())):
        raise BoltError(f"{inbox.name} has no row with a text.")
    if encoder is None or isinstance(encoder, str):
        encoder = create_encoder(encoder or "auto", language=detect_language(texts))
    space = TextSpace(texts, encoder)

    sheet.refresh()
    sheet.has_titles |= not sheet.entries and len(inbox.text_columns) > 1
    labels = [given.classes[id_] for id_ in given.rows.labels] + [NONE_OF_THESE] * len(
        given.unknown
    )
    pairs = zip(given.rows.texts + given.unknown, labels, strict=True)
    entries = [Entry(fitting_a_cell(text), label, reason="given") for text, label in pairs]
    present = {entry.key for entry in sheet.entries}
    if missing := [entry for entry in entries if entry.key not in present]:
        sheet.save(missing + sheet.entries)
    return Session(space, sheet, seed)
