"""Each method's settings, with its paper's values. Light, so that listing imports no torch."""

from dataclasses import dataclass

from bolt_core import setting
from bolt_encoders.training.options import batch_size_setting, patience_setting
from bolt_gcd.published.options import DiscoverySettings, neighbours_setting
from bolt_llm.chat.options import ChatSettings


@dataclass(frozen=True)
class GuidedSettings(ChatSettings, DiscoverySettings):
    patience: int | None = patience_setting(5)
    neighbours: int = neighbours_setting(50)
    round_epochs: int = setting(
        5, "The number of epochs between two rounds of questions.", at_least=1
    )
    replay: str | None = setting(
        None, "A file of results, whose recorded answers stand in for the language model."
    )


@dataclass(frozen=True)
class LoopSettings(GuidedSettings):
    batch_size: int = batch_size_setting(64)
    shortlist: int = setting(
        500,
        "A row is asked about if it is among this many most doubtful ones, both by its entropy "
        "and by its neighbours.",
        at_least=1,
    )
