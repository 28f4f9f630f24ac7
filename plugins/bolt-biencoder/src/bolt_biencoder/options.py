"""Settings, with BED's values. Light, so that listing methods imports no torch."""

from dataclasses import dataclass
from typing import Literal

from bolt_core import Access, Settings, setting
from bolt_encoders.training.options import (
    TrainingSettings,
    accumulate_setting,
    batch_size_setting,
    epochs_setting,
    patience_setting,
    rate_setting,
)
from bolt_ostc.options import false_reject_setting

USE_STAND_IN = "sentence-transformers/distiluse-base-multilingual-cased-v1"

_UNKNOWN_ROWS = "The part whose out-of-scope rows are learned, as one more class."


@dataclass(frozen=True)
class ThresholdSettings(Settings):
    threshold: Literal["false-reject", "best-mcc"] = setting(
        "false-reject",
        "The rule that places the threshold. best-mcc is the paper's, which maximises the "
        "Matthews correlation on dev, and so reads out-of-scope dev rows.",
    )
    false_reject: float = false_reject_setting(0.05)

    def extra_access(self) -> frozenset[Access]:
        needed = {Access.UNKNOWN_DEV} if self.threshold == "best-mcc" else set()
        return super().extra_access() | needed


@dataclass(frozen=True)
class PairSettings(Settings):
    """All that shapes the bi-encoder. Detectors that agree on these share one."""

    epochs: int = epochs_setting(1)
    learning_rate: float = rate_setting(2e-5)
    batch_size: int = setting(16, "The number of pairs that are drawn for a batch.", at_least=1)
    accumulate: int = accumulate_setting()
    pairs: Literal["drawn", "batch"] = setting(
        "drawn",
        "Which pairs are learned. With batch, only pairs of one class are drawn, and every two "
        "texts of a batch make a pair, which suits larger batches.",
    )


@dataclass(frozen=True)
class BiEncoderSettings(PairSettings, ThresholdSettings):
    pass


@dataclass(frozen=True)
class UnknownClassSettings(Settings):
    unknown_rows: Literal["none", "train", "dev"] = setting("none", _UNKNOWN_ROWS)

    def extra_access(self) -> frozenset[Access]:
        needed = {"train": {Access.UNKNOWN_TRAIN}, "dev": {Access.UNKNOWN_DEV}}
        return super().extra_access() | needed.get(self.unknown_rows, set())


@dataclass(frozen=True)
class MlpSettings(TrainingSettings, ThresholdSettings):
    epochs: int = epochs_setting(10)
    learning_rate: float = rate_setting(0.01)
    best_checkpoint: bool = setting(
        False, "Whether to keep the epoch with the lowest dev loss, instead of the last."
    )


@dataclass(frozen=True)
class OpenMlpSettings(UnknownClassSettings, MlpSettings):
    def extra_access(self) -> frozenset[Access]:
        # The dev loss counts every class that is trained on.
        is_judged = self.best_checkpoint and self.unknown_rows != "none"
        return super().extra_access() | ({Access.UNKNOWN_DEV} if is_judged else set())


@dataclass(frozen=True)
class BinarySettings(OpenMlpSettings):
    unknown_rows: Literal["train", "dev"] = setting("train", _UNKNOWN_ROWS)


@dataclass(frozen=True)
class AdbSettings(UnknownClassSettings, TrainingSettings):
    epochs: int = epochs_setting(10)
    learning_rate: float = rate_setting(1e-4)
    batch_size: int = batch_size_setting(300)
    alpha: float = setting(
        0.75, "How far a class's boundary is moved out towards the other classes.", at_least=0
    )


@dataclass(frozen=True)
class LikelihoodSettings(TrainingSettings, ThresholdSettings):
    epochs: int = epochs_setting(100)
    learning_rate: float = rate_setting(5e-4)
    batch_size: int = batch_size_setting(128)
    patience: int | None = patience_setting(2)
    width: int = setting(512, "The hidden size of the main language model.", at_least=1)
    background_width: int = setting(
        128, "The hidden size of the background model, which learns corrupted texts.", at_least=1
    )
    background_dropout: float = setting(
        0.5, "The dropout on the background model's output.", at_least=0, below=1
    )
    background_penalty: float = setting(
        1e-3, "The penalty on the norms of the background model's weights.", at_least=0
    )
    noise: float = setting(
        0.5,
        "The share of words that is replaced in the background model's texts.",
        at_least=0,
        at_most=1,
    )
    vocabulary: int = setting(20_000, "How many of the most frequent words are kept.", at_least=1)
    max_words: int = setting(128, "The most words that are read from a text.", at_least=1)
