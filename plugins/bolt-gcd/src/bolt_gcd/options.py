"""Settings of our own methods. Light, so that listing methods imports no model library."""

from dataclasses import dataclass

from bolt_core import setting
from bolt_encoders.options import ReadingSettings
from bolt_encoders.training.options import (
    TopTuningSettings,
    batch_size_setting,
    rate_setting,
    tuned_share_setting,
)


@dataclass(frozen=True)
class KMeansSettings(ReadingSettings):
    restarts: int = setting(3, "Runs from different starts, of which the best is kept.", at_least=1)


@dataclass(frozen=True)
class FastSettings(ReadingSettings):
    wording: float = setting(0.4, "The weight of character n-grams.", at_least=0, below=1)
    form: float = setting(0.15, "The weight of the encoder's inner layers.", at_least=0, below=1)
    opening: float = setting(
        0.4, "The weight of a long text's first words, beside the whole.", at_least=0, at_most=0.9
    )
    support: float = setting(1.0, "The weight of a classifier of the known classes.", at_least=0)
    balance: float = setting(
        1.0, "How hard clusters are pulled towards their expected sizes.", at_least=0
    )
    known_share: bool = setting(
        False, "Do not take the labelled rows for a random sample of the known classes' texts."
    )
    rounds: int = setting(3, "How many times to learn a metric and cluster.", at_least=1)
    starts: int = setting(
        16,
        "The most starts to take the consensus of. With very many new classes, it takes fewer.",
        at_least=1,
        at_most=32,
    )
    most_rows: int = setting(24_000, "Beyond this many rows, learn from a sample.", at_least=100)


@dataclass(frozen=True)
class OpenSettings(ReadingSettings):
    wording: float = setting(0.4, "The weight of character n-grams.", at_least=0, below=1)
    grain: float = setting(1.0, "Higher values give more and smaller clusters.", above=0, at_most=4)
    seeds: bool = setting(False, "The labelled texts are names or descriptions, and not a sample.")
    landmarks: int = setting(
        1536, "How many rows the regression is built on.", at_least=16, at_most=16384
    )
    most_rows: int = setting(24_000, "Beyond this many rows, learn from a sample.", at_least=100)


@dataclass(frozen=True)
class TunedSettings(TopTuningSettings, FastSettings):
    tuned_share: float = tuned_share_setting(0.45)
    learning_rate: float = rate_setting(3e-4)
    batch_size: int = batch_size_setting(48)
    student: str = setting(
        "auto", "The transformer to tune. auto is minilm beside mpnet, and otherwise the encoder."
    )
    neighbours: int = setting(
        10, "From how many nearest texts a text's partner is drawn.", at_least=1, at_most=15
    )
