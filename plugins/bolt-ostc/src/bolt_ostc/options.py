"""Settings of our own methods. Light, so that listing methods imports no model library."""

from dataclasses import dataclass

from bolt_core import Access, setting
from bolt_encoders.options import ReadingSettings
from bolt_encoders.training.options import TopTuningSettings


def false_reject_setting(default: float) -> float:
    """The one setting behind every calibrated threshold, and what `bolt fit` sets."""
    summary = (
        "The share of known texts that may be wrongly rejected as unknown. `bolt fit` has a "
        "default of its own."
    )
    return setting(default, summary, at_least=0, below=1)


def _nearness_setting(default: float | None) -> float | None:
    summary = (
        "How much of a text's score comes from its distance to the known texts, from 0 to 1. If "
        "this is none, it is chosen from your data."
    )
    return setting(default, summary, at_least=0, below=1)


def _landmarks_setting(default: int) -> int:
    summary = (
        "If there are more than twice this many rows, a text is compared with at most this many of "
        "them, to save time and memory."
    )
    return setting(default, summary, at_least=16, at_most=16384)


def _most_rows_setting() -> int:
    summary = "The most unlabelled texts to learn from. If there are more, a sample is used."
    return setting(20_000, summary, at_least=100)


@dataclass(frozen=True)
class _OwnSettings(ReadingSettings):
    unknown_train: bool = setting(
        False, "Whether to also learn from training rows that belong to no known class."
    )

    def extra_access(self) -> frozenset[Access]:
        return frozenset({Access.UNKNOWN_TRAIN} if self.unknown_train else ())


@dataclass(frozen=True)
class FastSettings(_OwnSettings):
    false_reject: float = false_reject_setting(0.15)
    wording: float | None = setting(
        None,
        "How much spelling (character n-grams) counts beside the encoder's vectors, from 0 to 1. "
        "If this is none, it is chosen from your data.",
        at_least=0,
        below=1,
    )
    nearness: float | None = _nearness_setting(None)
    sharpness: float = setting(
        2.0,
        "How quickly the influence of a labelled row falls with its distance from a text. Higher "
        "values rely more on the closest rows.",
        above=0,
        at_most=20,
    )
    ridge: float = setting(
        0.35,
        "The strength of the regularisation. Raise it if many of your labels are wrong.",
        at_least=0.001,
    )
    landmarks: int = _landmarks_setting(2048)


@dataclass(frozen=True)
class SemiSettings(FastSettings):
    false_reject: float = false_reject_setting(0.11)
    most_rows: int = _most_rows_setting()


@dataclass(frozen=True)
class SeededSettings(_OwnSettings):
    false_reject: float = setting(
        0.15,
        "The share of texts like the unlabelled ones that are rejected as unknown. `bolt fit` has "
        "a default of its own.",
        at_least=0,
        below=1,
    )
    names_only: bool = setting(
        False, "Whether to ignore the rows' labels, and start from the class names alone."
    )
    most_rows: int = _most_rows_setting()


@dataclass(frozen=True)
class TunedSettings(TopTuningSettings, FastSettings):
    nearness: float | None = _nearness_setting(0.4)
    landmarks: int = _landmarks_setting(4096)
    outliers: float = setting(
        0.25,
        "How many examples of unknown texts are made up for each real text in training. Each is "
        "pieced together from several texts.",
        at_least=0,
        at_most=4,
    )
