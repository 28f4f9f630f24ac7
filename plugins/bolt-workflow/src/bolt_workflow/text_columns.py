"""Opens a table with the text columns that a model was fitted on."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from bolt_core.errors import BoltError
from bolt_datasets import Table, TableSource, TextColumn, open_table
from bolt_datasets.columns import TextColumnError, listed

logger = logging.getLogger("bolt")


def open_like(
    remembered: Sequence[str], source: TableSource, text_column: TextColumn = None, **options: Any
) -> Table:
    """Read `text_column`, or else the `remembered` columns, or else those of the usual names.

    A title is read beside the text only for a model that was fitted on several columns.
    """
    source = list(source) if isinstance(source, Iterator) else source
    read = partial(open_table, source, **options)
    if text_column or not remembered:
        return read(text_column=text_column, titles=False)
    try:
        table = read(titles=len(remembered) > 1)
    except BoltError:
        # A pipe cannot be read twice.
        if not isinstance(source, str | PathLike) or not _is_pipe(Path(source).expanduser()):
            with suppress(TextColumnError):
                return read(text_column=remembered)
        raise
    if set(remembered) <= set(table.columns) - {table.label_column}:
        return replace(table, text_columns=list(remembered))
    if len(table.text_columns) < len(remembered) and table.path:
        fitted_on, found = listed(remembered), listed(table.text_columns)
        logger.warning("The model was fitted on %s, and reads %s here.", fitted_on, found)
    return table


def _is_pipe(path: Path) -> bool:
    return str(path) == "-" or path.is_fifo() or path.is_char_device()
