"""The encoders that only BED's baselines call for."""

from collections.abc import Sequence
from functools import cached_property

from bolt_biencoder.options import USE_STAND_IN
from bolt_core import BoltError, Encoder, Settings
from bolt_core.arrays import Floats
from bolt_encoders.transformer.encoder import TransformerEncoder
from bolt_encoders.transformer.source import ModelSource


class UseStandIn(TransformerEncoder):
    """A distillation of the multilingual USE. The real one needs TensorFlow Hub."""

    @cached_property
    def source(self) -> ModelSource:
        return ModelSource.find(USE_STAND_IN, self.settings.revision)


class NoEncoder(Encoder[Settings]):
    def encode(self, texts: Sequence[str]) -> Floats:
        raise BoltError("This method needs vectors, and -e none gives none. Try -e minilm.")
