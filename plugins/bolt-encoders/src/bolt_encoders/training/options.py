"""Settings that every trained method has. Light, so that listing methods imports no torch."""

from dataclasses import dataclass

from bolt_core import Settings, setting


def epochs_setting(default: int) -> int:
    return setting(default, "The most epochs of any training stage.", at_least=1)


def rate_setting(default: float) -> float:
    return setting(default, "Peak learning rate.", above=0)


def batch_size_setting(default: int) -> int:
    return setting(default, "Texts in a batch.", at_least=1)


def patience_setting(default: int | None) -> int | None:
    return setting(default, "Stop after this many epochs without a better dev score.", at_least=1)


@dataclass(frozen=True)
class TrainingSettings(Settings):
    """A method declares a field again to give it the default of its paper."""

    epochs: int = epochs_setting(50)
    learning_rate: float = rate_setting(1e-3)
    batch_size: int = batch_size_setting(32)
    accumulate: int = setting(1, "Batches whose gradients make one update.", at_least=1)
    patience: int | None = patience_setting(None)
