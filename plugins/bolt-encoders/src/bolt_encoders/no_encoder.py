"""The encoder of a method that reads the words themselves."""

from collections.abc import Sequence

from bolt_core import BoltError, Encoder, Settings
from bolt_core.arrays import Floats


class NoEncoder(Encoder[Settings]):
    def encode(self, texts: Sequence[str]) -> Floats:
        raise BoltError("This method needs vectors, and -e none gives none. Try -e minilm.")

    def bundle(self) -> None:
        """It has no files."""
