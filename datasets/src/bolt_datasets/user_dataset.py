"""A user's labelled file, or folder of train, dev and test files, as a dataset.

`bolt run -d` and `bolt bench -d` take your own labelled file. Each class is then split into 70%
train, 10% dev and 20% test. The split depends only on the texts, and copies of a text stay in one
part. A class of one text stays in train. Rows without a label become unlabelled training texts, and
rows without a text are counted and left out.

They also take a folder with files called `train`, `dev` and `test`, in any format, or with Hugging
Face's shards of those splits. `val`, `valid` and `validation` stand for `dev`. A missing dev or
test part is taken from train.
"""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from bolt_core.dataset import Rows
from bolt_core.digest import content_order
from bolt_core.errors import BoltError
from bolt_datasets.cells import text_key
from bolt_datasets.columns import TextColumn
from bolt_datasets.folds import FoldedDataset, shuffled_classes
from bolt_datasets.labels import check_unknown_label
from bolt_datasets.language import detect_language
from bolt_datasets.reading.folders import find_parts
from bolt_datasets.reading.table import open_table

_SHARES = {"test": 0.2, "dev": 0.1}

_Pairs = list[tuple[str, str]]

logger = logging.getLogger("bolt")


def load(
    name: str,
    text_column: TextColumn = None,
    label_column: str | None = None,
    unknown_label: str | None = None,
) -> FoldedDataset:
    path = Path(name).expanduser()
    found = find_parts(path) if path.is_dir() else {}
    files: dict[str, Path | str] = {**found} or {"train": name}
    parts: dict[str, _Pairs] = {}
    unlabelled: list[str] = []
    for part, file in files.items():
        table = open_table(
            file, text_column=text_column, label_column=label_column, labels="required"
        )
        batch = table.read()
        rows = [row for row in zip(batch.texts, batch.labels, strict=True) if row[0]]
        parts[part] = [(text, label) for text, label in rows if label is not None]
        _note_left_out(table.name, "text", len(batch) - len(rows))
        if part == "train":
            unlabelled = [text for text, label in rows if label is None]
        else:
            _note_left_out(table.name, "label", len(rows) - len(parts[part]))

    labels = {label for pairs in parts.values() for _, label in pairs}
    out_of_scope = check_unknown_label(unknown_label, labels)
    if len(labels) < 2:
        held = f"only the label '{min(labels)}'" if labels else "no labelled rows"
        raise BoltError(f"{name} has {held}. Scoring needs at least two classes.")
    parts |= _split(parts["train"], [part for part in _SHARES if part not in parts])
    held_out = {text_key(text) for part in _SHARES if part not in files for text, _ in parts[part]}
    unseen = [text for text in unlabelled if text_key(text) not in held_out]
    _note_left_out(name, "label and the text of a dev or test row", len(unlabelled) - len(unseen))
    train, dev, test = (Rows(*zip(*parts[part], strict=True)) for part in ("train", "dev", "test"))
    return FoldedDataset(
        name=name,
        train=train,
        dev=dev,
        test=test,
        classes=shuffled_classes(labels, out_of_scope),
        language=detect_language([*train.texts, *unseen]),
        out_of_scope=out_of_scope,
        unlabelled=unseen,
    )


def _split(pairs: _Pairs, wanted: Sequence[str]) -> dict[str, _Pairs]:
    """Move a share of each class's distinct texts to each wanted part. Train keeps at least one.

    Copies of a text move together. The choice depends on the texts, not on the row order.
    """
    copies = defaultdict(list)
    for pair in pairs:
        copies[text_key(pair[0])].append(pair)
    by_class = defaultdict(list)
    identities = list(copies)
    for position in content_order(identities):
        group = copies[identities[position]]
        by_class[min(label for _, label in group)].append(group)
    parts: dict[str, _Pairs] = {part: [] for part in ("train", *wanted)}
    for groups in by_class.values():
        total = len(groups)
        for part in wanted:
            for _ in range(min(max(1, round(_SHARES[part] * total)), len(groups) - 1)):
                parts[part] += groups.pop()
        parts["train"] += [pair for group in groups for pair in group]
    return parts


def _note_left_out(name: str, lacking: str, count: int) -> None:
    if count:
        logger.warning("%s: left out %d row%s with no %s.", name, count, "s" * (count > 1), lacking)
