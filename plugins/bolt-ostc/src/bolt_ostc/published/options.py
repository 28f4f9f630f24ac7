"""Each method's settings, with its paper's values. Light, so that listing imports no torch."""

from dataclasses import dataclass
from typing import Literal

from bolt_core import setting
from bolt_encoders.training.options import (
    TrainingSettings,
    batch_size_setting,
    epochs_setting,
    patience_setting,
    rate_setting,
)
from bolt_ostc.options import false_reject_setting
from bolt_ostc.scorers.options import ScoreName


def _scale_setting(default: float) -> float:
    return setting(default, "The margin loss multiplies the cosines by this.", above=0)


def _margin_setting() -> float:
    return setting(0.35, "By how much the true class's cosine must lead.", at_least=0)


def _temperature_setting(default: float) -> float:
    return setting(default, "The contrastive loss divides the cosines by this.", above=0)


@dataclass(frozen=True)
class ScoredSettings(TrainingSettings):
    false_reject: float = false_reject_setting(0.05)
    score: ScoreName = setting("lof", "The score by which a text is rejected.")


@dataclass(frozen=True)
class TrainThresholdSettings(ScoredSettings):
    threshold_from: Literal["train", "dev"] = setting(
        "train", "Whose scores place the threshold. With train, new texts are rejected more often."
    )


@dataclass(frozen=True)
class DocSettings(TrainingSettings):
    batch_size: int = batch_size_setting(128)
    patience: int | None = patience_setting(5)
    alpha: float = setting(
        3.0, "How many standard deviations below 1 a class's threshold lies.", at_least=0
    )
    random_vectors: bool = setting(
        True, "Start from random word vectors, unless a file or a transformer is named."
    )


@dataclass(frozen=True)
class DeepUnkSettings(TrainThresholdSettings):
    batch_size: int = batch_size_setting(16)
    patience: int | None = patience_setting(20)
    scale: float = _scale_setting(30.0)
    margin: float = _margin_setting()


@dataclass(frozen=True)
class AdbSettings(TrainingSettings):
    learning_rate: float = rate_setting(2e-5)
    batch_size: int = batch_size_setting(128)
    patience: int | None = patience_setting(10)
    layers: int = setting(1, "How many of the top transformer blocks train.", at_least=0)
    radius_rate: float = setting(0.05, "The learning rate of the radii.", above=0)
    radius_dropout: float = setting(
        0.1,
        "The dropout on features while radii are learned. More of it widens them.",
        at_least=0,
        below=1,
    )


@dataclass(frozen=True)
class SclSettings(TrainThresholdSettings):
    epochs: int = epochs_setting(100)
    batch_size: int = batch_size_setting(8)
    patience: int | None = patience_setting(10)
    classifier_epochs: int = setting(50, "The most epochs of the second stage.", at_least=1)
    temperature: float = _temperature_setting(0.1)
    perturbation: float = setting(0.1, "How far the adversarial view moves a token.", at_least=0)


@dataclass(frozen=True)
class AbSettings(TrainingSettings):
    epochs: int = epochs_setting(10)
    learning_rate: float = rate_setting(1e-4)
    metric_learning: bool = setting(
        True, "Whether to learn a metric. Without one, the spheres lie among the frozen vectors."
    )
    scale: float = _scale_setting(64.0)
    margin: float = _margin_setting()
    alpha: float = setting(0.35, "How far a radius leans towards the other classes.", at_least=0)


@dataclass(frozen=True)
class KnnConSettings(ScoredSettings):
    learning_rate: float = rate_setting(5e-5)
    batch_size: int = batch_size_setting(16)
    score: ScoreName = setting("lof-cosine", "The score by which a text is rejected.")
    positives: int = setting(
        20, "How many of the nearest keys of its class attract a text.", at_least=1
    )
    queue: int = setting(32_000, "How many keys the queue holds.", at_least=1)
    momentum: float = setting(
        0.999,
        "The share of its weights that the key encoder keeps at each update.",
        at_least=0,
        at_most=1,
    )
    temperature: float = _temperature_setting(0.3)
    contrast: float = setting(
        0.1, "The contrastive loss's share of the whole loss.", at_least=0, at_most=1
    )


@dataclass(frozen=True)
class DyEnSettings(ScoredSettings):
    learning_rate: float = rate_setting(2e-5)
    patience: int | None = patience_setting(5)
    diversity: float = setting(
        0.1, "The weight of the reward for layers that disagree.", at_least=0
    )
    quorum: float = setting(1.5, "Layer l answers with quorum * l^0.75 votes.", above=0)
