"""The encoder that only BED's baselines call for."""

from functools import cached_property

from bolt_biencoder.options import USE_STAND_IN
from bolt_encoders.transformer.encoder import TransformerEncoder
from bolt_encoders.transformer.source import ModelSource


class UseStandIn(TransformerEncoder):
    """A distillation of the multilingual USE. The real one needs TensorFlow Hub."""

    @cached_property
    def source(self) -> ModelSource:
        return ModelSource.find(USE_STAND_IN, self.settings.revision)
