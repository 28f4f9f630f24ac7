"""Labelled rows that only sketch their classes, with names, descriptions or a few examples.

A class needs no real example. Its text can be a description, or be left empty so that its name
stands in. The file can also be one column of names under the header `label`, or a `.txt` file with
a name on each line. `card_arrival` and `cardArrival` are read as "card arrival".

Such rows are no sample of your texts, so `bolt fit` estimates nothing from them, and `confidence`
only ranks the answers. `--false-reject` is then the share of texts like the unlabelled ones that is
rejected. Most off-topic texts are caught, but a topic that you did not name mostly goes to the
closest class.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from statistics import median

from bolt_datasets import Batch
from bolt_encoders.class_names import as_words

#: Below this many examples, a class is too small to be judged by its own rows.
FEW_EXAMPLES = 5
#: A file with a class of this size is a sample, in which rare classes may well be small.
MANY_EXAMPLES = 8
_SHARE_OF_NAMES = 0.25


def are_seeds(rows: Iterable[tuple[str, str]]) -> bool:
    """Whether pairs of a text and a label are too few a class, or many classes have only a name."""
    distinct = set(rows)
    sizes = Counter(label for _, label in distinct)
    if not sizes:
        return False
    if median(sizes.values()) < FEW_EXAMPLES and max(sizes.values()) < MANY_EXAMPLES:
        return True
    names = [
        label
        for text, label in distinct
        if sizes[label] == 1 and as_words(text).casefold() == as_words(label).casefold()
    ]
    return len(names) >= _SHARE_OF_NAMES * len(sizes)


def with_names(batch: Batch, column: str, unknown_label: str | None = None) -> Batch:
    """Among seeds, a class without a text gets its name in `column`. Codes become words."""
    pairs = list(zip(batch.texts, batch.labels, strict=True))
    sizes = Counter(label for text, label in pairs if text)
    names = {
        row: as_words(text or label)
        for row, (text, label) in enumerate(pairs)
        if label and label != unknown_label and _is_name(text, label, sizes[label])
    }
    texts = [names.get(row, text) for row, text in enumerate(batch.texts)]
    known = zip(texts, batch.labels, strict=True)
    if not names or not are_seeds((t, c) for t, c in known if t and c and c != unknown_label):
        return batch
    cells = list(batch.columns[column])
    for row, name in names.items():
        cells[row] = cells[row] if batch.texts[row] else name
    return replace(batch, columns=batch.columns | {column: cells}, texts=texts)


def _is_name(text: str, label: str, texts_of_class: int) -> bool:
    if not text:
        return not texts_of_class and not label.isdigit()
    return text == label or (texts_of_class == 1 and " " not in text)
