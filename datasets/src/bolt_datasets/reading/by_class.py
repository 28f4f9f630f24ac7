"""Texts listed under the names of their classes: {"billing": ["...", "..."], "refund": [...]}.

JSON, YAML or a Python dict may also list texts under their classes, as in
`{"refund": ["I want my money back"], "card": ["It was declined"]}`. An object of columns has the
same shape. It is read as columns if it has a key such as `text`, among at most eight keys or beside
a label column. It is also read as columns if its lists are of one length, and one of them is named
like a label column or repeats its values as labels do.
"""

import logging
from collections.abc import Mapping
from typing import Any

from bolt_core.errors import BoltError
from bolt_datasets.cells import as_text
from bolt_datasets.columns import ROW_KEYS, Wanted, listed
from bolt_datasets.reading.grid import Grid

# Among more keys than this, even "text" may be the name of a class.
_FEW_KEYS = 8

logger = logging.getLogger("bolt")


def holds_classes(document: Mapping[Any, Any], wanted: Wanted) -> bool:
    """Whether the keys are classes. An object of columns has the same shape."""
    lists = [each for each in document.values() if each is not None]
    if len(document) < 2 or not all(isinstance(each, list | tuple) for each in lists):
        return False
    texts = [[cell for cell in each if isinstance(cell, str)] for each in lists if each]
    if not texts or not all(texts):
        return False
    keys = list(map(str, document))
    has_text, has_label = (role.matches(keys) for role in (wanted.text, wanted.label))
    is_even = len(set(map(len, lists))) == 1
    if wanted.text.is_sure_of(keys) and (has_label or len(keys) <= _FEW_KEYS):
        return False
    # A column of labels repeats itself, and the examples of a class do not.
    if is_even and (has_label or any(3 * len(set(each)) <= 2 * len(each) for each in texts)):
        return False
    # A class may be called "feedback" or "items", and so may a column or the list of rows.
    if (is_even and has_text) or not ROW_KEYS.isdisjoint(keys):
        return wanted.needs_labels
    return True


def classes_grid(name: str, document: Mapping[Any, Any]) -> Grid:
    rows = [(text, label) for label, texts in document.items() for text in texts or ()]
    for text, label in rows:
        if isinstance(text, dict | list):
            raise BoltError(
                f"'{label}' in {name} lists {listed([as_text(text)])}, which is not a text.\n"
                "In YAML, put a text in quotes if it has a colon or starts with a bracket."
            )
    logger.info("%s: the keys are read as classes: %s.", name, listed(map(str, document)))
    if empty := [str(label) for label, texts in document.items() if not texts]:
        logger.warning("%s lists no texts for %s.", name, listed(empty))
    return Grid(["text", "label"], lambda: enumerate(rows, 1))
