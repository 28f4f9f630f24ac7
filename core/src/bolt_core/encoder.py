"""The contract of an encoder: texts to vectors."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from bolt_core import state
from bolt_core.arrays import Floats
from bolt_core.settings import Settings
from bolt_core.specs import Choice

S = TypeVar("S", bound=Settings)


class Encoder(ABC, Generic[S]):
    """Construction is cheap: models load when first used."""

    def __init__(self, name: str, settings: S, language: str = "en") -> None:
        self.name = name
        self.settings = settings
        self.language = language

    def fit(self, texts: Sequence[str]) -> None:
        """Learn from the training texts. A pre-trained encoder has nothing to learn."""

    @abstractmethod
    def encode(self, texts: Sequence[str]) -> Floats:
        """One float32 row a text, which depends on that text alone."""

    def pinned(self) -> Choice:
        """The name and settings that give this very encoder again, for results and models."""
        return Choice(self.name, self.settings.as_dict())

    def save(self, folder: Path) -> None:
        state.save(self, folder / "encoder")

    def load(self, folder: Path) -> None:
        state.load(self, folder / "encoder")


AnyEncoder = Encoder[Any]
