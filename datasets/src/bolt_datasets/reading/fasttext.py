"""fastText's training files: a text on each line, with its label as a word like __label__spam.

A **fastText** file has lines such as `__label__refund where is my money`. They are read as `text`,
and as `label` without its prefix.
"""

import re
from collections.abc import Iterator
from itertools import islice

from bolt_datasets.reading.grid import HEAD_ROWS, Grid, Row
from bolt_datasets.reading.source import Source

_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")
_SEPARATOR = re.compile(r"[\t,;|]")


def is_fasttext(source: Source) -> bool:
    """Whether most of the first lines have a label, and these are not the cells of a table."""
    lines = list(islice(filter(str.strip, source.lines()), HEAD_ROWS))
    labels = [found[1] for line in lines if (found := _LABEL.search(line))]
    if 2 * len(labels) <= len(lines) or all(map(_SEPARATOR.search, labels)):
        return False
    return bool(_LABEL.search(lines[0])) or not _SEPARATOR.search(lines[0])


def fasttext_grid(source: Source) -> Grid:
    def rows() -> Iterator[Row]:
        for number, line in enumerate(source.lines(), 1):
            if line.strip():
                pieces = _LABEL.split(line)
                text, labels = "".join(pieces[::2]).strip(), pieces[1::2]
                yield number, (text, labels if labels[1:] else next(iter(labels), None))

    return Grid(["text", "label"], rows)
