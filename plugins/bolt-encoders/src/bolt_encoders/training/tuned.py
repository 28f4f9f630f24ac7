"""A transformer with changed weights, as an encoder on the tuned inference path."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from onnx import ModelProto

from bolt_core.digest import content_key
from bolt_core.encoder import AnyEncoder, S
from bolt_core.errors import BoltError
from bolt_core.method import Method
from bolt_core.predictions import P
from bolt_encoders.training.readout import Readout, ReadoutNetwork
from bolt_encoders.training.tensors import Weights, assign
from bolt_encoders.transformer.bert_graph import bert_graph
from bolt_encoders.transformer.encoder import TransformerEncoder
from bolt_encoders.transformer.torch_engine import TorchEngine


@dataclass(frozen=True, eq=False)
class Tuning:
    """Everything that sets a fine-tuned encoder apart from the one that it started as.

    Keep it in an attribute whose name ends in `_`, and it is saved with your method. A method that
    extends `TunesEncoder` gets that by calling `self.adopt(tuned)`.

    Args:
        readout: How a text's tokens become one vector, such as "mean", or the model's "own" way.
        weights: The weights that have changed.
    """

    readout: Readout = "own"
    weights: Weights = field(default_factory=dict)


def as_transformer(encoder: AnyEncoder) -> TransformerEncoder:
    if not isinstance(encoder, TransformerEncoder):
        raise BoltError(
            f"This method needs a transformer, and {encoder.name} is not one. Try -e minilm."
        )
    return encoder


class TunedEncoder(TransformerEncoder):
    """A transformer encoder with fine-tuned weights.

    Args:
        base: The encoder that it started as.
        tuning: The `Tuning` to apply.
        usual_length: A method's limit on tokens, which holds unless the user has set one.
        **changes: Changes to the encoder's settings, such as `cache=False`.
    """

    def __init__(
        self, base: AnyEncoder, tuning: Tuning, usual_length: int | None = None, **changes: Any
    ) -> None:
        base = as_transformer(base)
        if usual_length is not None and base.settings.max_length is None:
            changes["max_length"] = min(usual_length, base.tokenizer.max_length)
        super().__init__(base.name, replace(base.settings, **changes), base.language)
        self.source = base.source
        self.tuning = tuning

    def with_weights(self, weights: Weights) -> Self:
        return type(self)(self, replace(self.tuning, weights={**self.tuning.weights, **weights}))

    @cached_property
    def identity(self) -> str:
        return content_key(self.source.revision, self.tuning)

    def network(self, **loading: Any) -> ReadoutNetwork:
        network = self._untuned_network(**loading)
        assign(network, self.tuning.weights)
        return network

    def graph(self, folder: Path) -> ModelProto | None:
        return bert_graph(self.source, folder, self.tuning.readout, self.tuning.weights)

    def _untuned_network(self, **loading: Any) -> ReadoutNetwork:
        prompt_length = self.tokenizer.prompt_length()
        return ReadoutNetwork(self.source, self.tuning.readout, prompt_length, **loading)


class TunesEncoder(Method[S, P]):
    """A base class for a method that fine-tunes a transformer, which is then saved with it.

    Attributes:
        tuning_: The `Tuning` that `adopt` keeps, and that `load` applies again.

    Example:
        >>> from bolt_core import OpenSetPrediction, OstcMethod, Settings
        >>> from bolt_encoders.training.tuned import TunedEncoder, TunesEncoder, Tuning
        >>> class Mine(OstcMethod[Settings], TunesEncoder[Settings, OpenSetPrediction]):
        ...     def fit(self, data):
        ...         self.adopt(TunedEncoder(self.encoder, Tuning("mean")))
    """

    tuning_: Tuning

    def adopt(self, tuned: TunedEncoder) -> None:
        """Keep `tuned`, which by default takes the place of the method's encoder."""
        self.encoder, self.tuning_ = tuned, tuned.tuning

    def restored_encoder(self) -> TunedEncoder:
        return TunedEncoder(self.encoder, self.tuning_)

    def load(self, folder: Path) -> None:
        super().load(folder)
        self.adopt(self.restored_encoder())


class TorchEncoder(TunedEncoder):
    """A tuned encoder that runs in torch: too large to export, or read token by token."""

    @cached_property
    def precision(self) -> str:
        return "fp32"

    @cached_property
    def _engine(self) -> TorchEngine:
        return self._torch_engine
