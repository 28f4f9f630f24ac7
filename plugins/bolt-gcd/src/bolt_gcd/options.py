"""Settings of our own methods. Light, so that listing methods imports no model library."""

from dataclasses import dataclass

from bolt_core import Settings, setting


@dataclass(frozen=True)
class KMeansSettings(Settings):
    restarts: int = setting(3, "Runs from different starts, of which the best is kept.", at_least=1)


@dataclass(frozen=True)
class FastSettings(Settings):
    pass
