"""Loads `demo`, the built-in dataset, which has one file for each class.

`demo` holds 600 model-written messages to an online shop's support desk. Each of its 12 classes has
28 train, 6 dev and 16 test rows, and some classes are close neighbours, such as returns and
refunds. Use it to try things, and not to rank methods.
"""

from importlib.resources import files

from bolt_core.dataset import Rows
from bolt_core.digest import content_order
from bolt_datasets.folds import FoldedDataset, shuffled_classes

_TRAIN, _DEV, _TEST = slice(22, None), slice(16, 22), slice(16)


def load(name: str) -> FoldedDataset:
    messages = {
        file.name.removesuffix(".txt"): file.read_text("utf-8").splitlines()
        for file in files(__name__).iterdir()
        if file.name.endswith(".txt")
    }
    classes = shuffled_classes(messages)

    def part(share: slice) -> Rows:
        rows = [(label, row) for label in classes for row in content_order(messages[label])[share]]
        return Rows([messages[label][row] for label, row in rows], [label for label, _ in rows])

    return FoldedDataset(
        name=name, train=part(_TRAIN), dev=part(_DEV), test=part(_TEST), classes=classes
    )
