"""Settings of our own methods. Light, so that listing methods imports no model library."""

from dataclasses import dataclass

from bolt_core import Settings, setting


def false_reject_setting(default: float) -> float:
    """The one setting behind every calibrated threshold, and what `bolt fit` sets."""
    return setting(default, "Share of known texts that may be rejected.", at_least=0, below=1)


@dataclass(frozen=True)
class FastSettings(Settings):
    false_reject: float = false_reject_setting(0.15)
