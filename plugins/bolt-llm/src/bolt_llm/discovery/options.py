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
    round_epochs: int = setting(5, "Epochs between rounds of questions.", at_least=1)
    replay: str | None = setting(None, "A result's file, whose transcript stands in for the LLM.")


@dataclass(frozen=True)
class LoopSettings(GuidedSettings):
    batch_size: int = batch_size_setting(64)
    shortlist: int = setting(500, "Rows on each of the two lists of doubtful rows.", at_least=1)
