"""Turns a dataset into what a method may see and what it is scored on.

A run hides some of a dataset's classes and labels from the method, and then scores it on rows of
all the classes.

- The known-class ratio (KCR, `--kcr`) is the share of the classes that are known.
- The labelled ratio (LAR, `--lar`) is the share of the known classes' rows that keep their label.
  Every class keeps at least one.
- A fold (`--fold`) is one choice of known classes. With `--sampling fold5` or `fold10`, a window
  moves along the list of classes in five or ten steps. With `similarity`, a fold holds classes that
  are alike.

None of these choices depends on `--seed`. Folds overlap, and all of them share one test file, so a
fold holds no rows out. Choose designs and settings with `--split dev`, which scores on the whole
dev file. The method then sees none of that file, and a tenth of its labelled training rows stands
in for it.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from bolt_core.access import Access
from bolt_core.arrays import Flags, Ints
from bolt_core.dataset import Dataset, Rows, check_fold
from bolt_core.digest import content_order
from bolt_core.errors import BoltError, unknown_name
from bolt_core.training_set import Labelled, TrainingSet, most_classes

_STAND_IN_DEV_SHARE = 0.1


@dataclass(frozen=True)
class Protocol:
    """`kcr` is the share of classes that are known, `lar` the share of rows that are labelled."""

    kcr: float
    lar: float
    fold: int = 0
    sampling: str = "fold5"
    split: str = "test"

    def __post_init__(self) -> None:
        for option, ratio in (("--kcr", self.kcr), ("--lar", self.lar)):
            if not 0 < ratio <= 1:
                raise BoltError(
                    f"{option} must be above 0 and at most 1, not {ratio:g}. For 25%, give 0.25."
                )
        check_fold(self.sampling, self.fold)
        if self.split not in ("test", "dev"):
            raise unknown_name("split", self.split, ("test", "dev"))


@dataclass(frozen=True, eq=False)
class Split:
    """`truth` numbers known classes first. Only `training` is for the method's eyes."""

    training: TrainingSet
    known: tuple[str, ...]
    texts: tuple[str, ...]
    truth: Ints


def make_split(dataset: Dataset, protocol: Protocol, access: Collection[Access]) -> Split:
    chosen = dataset.known_classes(protocol.sampling, protocol.fold, protocol.kcr)
    present = set(dataset.train.labels)
    known = tuple(name for name in chosen if name in present)
    scored = dataset.dev if protocol.split == "dev" else dataset.test
    if not known or not len(scored):
        lacking = f"{protocol.split} rows" if known else "training rows of a known class"
        raise BoltError(f"{dataset.name} has no {lacking}.")

    train_is_known, dev_is_known = _is_among(dataset.train, known), _is_among(dataset.dev, known)
    in_train = train_is_known & dataset.flags("train", protocol.lar)
    train = _labelled(dataset.train, in_train, known)
    if protocol.split == "dev":
        if Access.UNKNOWN_DEV in access:
            raise BoltError("A method with 'unknown-dev' access cannot be scored with --split dev.")
        # The dev file is being scored, so the method must not see any of it.
        train, dev = hold_out_dev(train)
    else:
        flagged = True if Access.FULL_DEV in access else dataset.flags("dev", protocol.lar)
        dev = _labelled(dataset.dev, dev_is_known & flagged, known)

    order = content_order(scored.texts)
    texts = tuple(scored.texts[row] for row in order)
    grants: dict[Access, Callable[[], Any]] = {
        Access.UNLABELLED: lambda: _shuffled(
            [*compress(dataset.train.texts, ~in_train), *dataset.unlabelled]
        ),
        Access.CLASS_COUNT: lambda: dataset.class_count,
        Access.LABEL_NAMES: lambda: known,
        Access.UNKNOWN_TRAIN: lambda: _unscored(
            compress(dataset.train.texts, ~train_is_known), texts
        ),
        Access.UNKNOWN_DEV: lambda: _unscored(compress(dataset.dev.texts, ~dev_is_known), texts),
        Access.TEST_TEXTS: lambda: texts,
    }
    training = TrainingSet(
        train=train,
        dev=dev,
        n_known=len(known),
        language=dataset.language,
        most_classes=most_classes(len(known), len(dataset.train) + len(dataset.unlabelled)),
        granted={kind: grant() for kind, grant in grants.items() if kind in access},
    )
    ids = {name: index for index, name in enumerate(dict.fromkeys([*known, *scored.labels]))}
    return Split(training, known, texts, np.array([ids[scored.labels[row]] for row in order]))


def hold_out_dev(rows: Labelled) -> tuple[Labelled, Labelled]:
    """Split off a tenth of each class as dev. A class of under three rows stays whole."""
    shuffled = np.array(content_order(rows.texts), dtype=np.int64)
    is_dev = np.zeros(len(rows), dtype=bool)
    for label in np.unique(rows.labels):
        members = shuffled[rows.labels[shuffled] == label]
        if len(members) >= 3:
            is_dev[members[: max(1, round(_STAND_IN_DEV_SHARE * len(members)))]] = True
    return rows.take(np.flatnonzero(~is_dev)), rows.take(np.flatnonzero(is_dev))


def _is_among(rows: Rows, classes: Sequence[str]) -> Flags:
    wanted = set(classes)
    return np.array([label in wanted for label in rows.labels], dtype=bool)


def _labelled(rows: Rows, keep: Flags, known: Sequence[str]) -> Labelled:
    ids = {name: index for index, name in enumerate(known)}
    labels = [ids[label] for label in compress(rows.labels, keep)]
    return Labelled(tuple(compress(rows.texts, keep)), np.array(labels, dtype=np.int64))


def _unscored(unknown: Iterable[str], scored: Sequence[str]) -> tuple[str, ...]:
    # Files repeat some texts, and a method must not be told that a scored one is unknown.
    hidden = {text.strip().casefold() for text in scored}
    return _shuffled([text for text in unknown if text.strip().casefold() not in hidden])


def _shuffled(texts: Sequence[str]) -> tuple[str, ...]:
    # Files are often sorted by label, so their order would give hidden labels away.
    return tuple(texts[row] for row in content_order(texts))
