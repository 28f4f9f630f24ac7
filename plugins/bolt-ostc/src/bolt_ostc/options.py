"""Settings of our own methods. Light, so that listing methods imports no model library."""

from dataclasses import dataclass

from bolt_core import Access, setting
from bolt_encoders.options import ReadingSettings
from bolt_encoders.training.options import TopTuningSettings


def false_reject_setting(default: float) -> float:
    """The one setting behind every calibrated threshold, and what `bolt fit` sets."""
    return setting(default, "Share of known texts that may be rejected.", at_least=0, below=1)


def _nearness_setting(default: float | None) -> float | None:
    summary = "Weight in the score of nearness to known texts. With none, held-out rows choose."
    return setting(default, summary, at_least=0, below=1)


def _landmarks_setting(default: int) -> int:
    summary = "Past twice this many rows, approximate with this many."
    return setting(default, summary, at_least=16, at_most=16384)


def _most_rows_setting() -> int:
    return setting(20_000, "Beyond this many unlabelled texts, learn from a sample.", at_least=100)


@dataclass(frozen=True)
class _OwnSettings(ReadingSettings):
    unknown_train: bool = setting(False, "Also learn from training rows of no known class.")

    def extra_access(self) -> frozenset[Access]:
        return frozenset({Access.UNKNOWN_TRAIN} if self.unknown_train else ())


@dataclass(frozen=True)
class FastSettings(_OwnSettings):
    false_reject: float = false_reject_setting(0.15)
    wording: float | None = setting(
        None, "Weight of character n-grams. By default held-out rows choose.", at_least=0, below=1
    )
    nearness: float | None = _nearness_setting(None)
    sharpness: float = setting(2.0, "How fast a row's pull fades.", above=0, at_most=20)
    ridge: float = setting(0.35, "Regularisation; raise it for noisy labels.", at_least=0.001)
    landmarks: int = _landmarks_setting(2048)


@dataclass(frozen=True)
class SemiSettings(FastSettings):
    false_reject: float = false_reject_setting(0.11)
    most_rows: int = _most_rows_setting()


@dataclass(frozen=True)
class SeededSettings(_OwnSettings):
    false_reject: float = setting(
        0.15, "Share of texts like the unlabelled ones to reject.", at_least=0, below=1
    )
    names_only: bool = setting(False, "Treat the labelled rows as unlabelled.")
    most_rows: int = _most_rows_setting()


@dataclass(frozen=True)
class TunedSettings(TopTuningSettings, FastSettings):
    nearness: float | None = _nearness_setting(0.4)
    landmarks: int = _landmarks_setting(4096)
    outliers: float = setting(
        0.25, "Spliced texts of no class, for each real one.", at_least=0, at_most=4
    )
