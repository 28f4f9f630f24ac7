"""Each method's settings, with its paper's values. Light, so that listing imports no torch."""

from dataclasses import dataclass
from typing import Literal

from bolt_core import Access, Settings, setting
from bolt_encoders.training.options import (
    TrainingSettings,
    batch_size_setting,
    epochs_setting,
    patience_setting,
    rate_setting,
)


def neighbours_setting(default: int) -> int:
    return setting(default, "How many nearest rows a partner is drawn from.", at_least=1)


def _layers_setting(default: int) -> int:
    return setting(default, "How many of the top transformer blocks train.", at_least=1)


def _pretrain_rate_setting(default: float) -> float:
    return setting(default, "The peak learning rate of pre-training.", above=0)


def _pretrain_batch_size_setting(default: int) -> int:
    return setting(default, "The number of texts in a batch of pre-training.", at_least=1)


@dataclass(frozen=True)
class PretrainedSettings(Settings):
    epochs: int = epochs_setting(100)
    pretrain_rate: float = _pretrain_rate_setting(5e-5)
    pretrain_batch_size: int = _pretrain_batch_size_setting(64)
    pretrain_patience: int | None = setting(
        20, "Pre-training stops after this many epochs without a better dev score.", at_least=1
    )
    new_language_head: bool = setting(
        False, "If the encoder has no language-model head, start one instead of going without."
    )
    restarts: int = setting(10, "How many starts each k-means makes. The best is kept.", at_least=1)
    full_dev: bool = setting(False, "Use every known-class dev row, as the BOLT paper does.")

    def extra_access(self) -> frozenset[Access]:
        return frozenset({Access.FULL_DEV} if self.full_dev else ())


@dataclass(frozen=True)
class DiscoverySettings(PretrainedSettings, TrainingSettings):
    learning_rate: float = rate_setting(1e-5)
    discovery_epochs: int = setting(
        50, "The most epochs of a stage after pre-training.", at_least=1
    )


@dataclass(frozen=True)
class DeepAlignedSettings(DiscoverySettings):
    learning_rate: float = rate_setting(5e-5)
    batch_size: int = batch_size_setting(128)
    pretrain_batch_size: int = _pretrain_batch_size_setting(128)
    patience: int | None = patience_setting(20)
    layers: int = _layers_setting(1)


@dataclass(frozen=True)
class GeoIdSettings(DiscoverySettings):
    learning_rate: float = rate_setting(1e-3)
    batch_size: int = batch_size_setting(128)
    patience: int | None = patience_setting(5)
    layers: int = _layers_setting(1)
    neighbours: int = neighbours_setting(64)
    centres: Literal["simplex", "kmeans"] = setting(
        "kmeans", "What labels a new text: centres of the features, or the classifier's corners."
    )


@dataclass(frozen=True)
class SdcSettings(DiscoverySettings):
    learning_rate: float = rate_setting(5e-5)
    patience: int | None = patience_setting(10)
    layers: int = _layers_setting(4)
    beta: float = setting(0.05, "How much bias moves from known classes to new.", at_least=0)


@dataclass(frozen=True)
class DpnSettings(DiscoverySettings):
    batch_size: int = batch_size_setting(256)
    patience: int | None = patience_setting(20)
    layers: int = _layers_setting(3)
    gamma: float = setting(
        30.0, "How strongly known clusters are drawn to the labelled means.", at_least=0
    )


@dataclass(frozen=True)
class TanSettings(DiscoverySettings):
    batch_size: int = batch_size_setting(256)
    pretrain_rate: float = _pretrain_rate_setting(1e-5)
    patience: int | None = patience_setting(8)
    layers: int = _layers_setting(4)
