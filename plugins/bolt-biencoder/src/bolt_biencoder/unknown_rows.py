"""Out-of-scope rows, for the settings that are granted them."""

from dataclasses import replace

import numpy as np

from bolt_biencoder.options import UnknownClassSettings
from bolt_core import Access, BoltError, Labelled, Settings, TrainingSet


def unknown_dev(data: TrainingSet, settings: Settings) -> tuple[str, ...]:
    """The out-of-scope dev texts that are not trained on."""
    if not (texts := _split(data, settings)[1]):
        raise BoltError(
            "threshold=best-mcc needs out-of-scope dev rows, and there are none to spare. "
            "Use --set threshold=false-reject."
        )
    return texts


def with_unknown_class(data: TrainingSet, settings: Settings) -> TrainingSet:
    """`data` with out-of-scope rows as its last class, if the settings train on any."""
    if not isinstance(settings, UnknownClassSettings) or settings.unknown_rows == "none":
        return data
    train, dev = (
        Labelled(texts, np.full(len(texts), data.n_known)) for texts in _split(data, settings)
    )
    if not len(train):
        other = "dev" if settings.unknown_rows == "train" else "train"
        raise BoltError(
            f"There are no out-of-scope {settings.unknown_rows} rows to learn from. "
            f"If {other} has some, use --set unknown-rows={other}."
        )
    return replace(data, train=data.train + train, dev=data.dev + dev, n_known=data.n_known + 1)


def _split(data: TrainingSet, settings: Settings) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Texts to train on and texts to judge by. To serve both, dev gives half to each."""
    dev = tuple(data.granted.get(Access.UNKNOWN_DEV, ()))
    match settings:
        case UnknownClassSettings(unknown_rows="train"):
            return data.unknown_train, dev
        case UnknownClassSettings(unknown_rows="dev"):
            distinct = tuple(dict.fromkeys(dev))
            return distinct[::2], distinct[1::2]
    return (), dev
