"""The ways in which methods read one vector from a transformer."""

from typing import Any, Literal

import torch
from torch import Tensor

from bolt_encoders.transformer.network import SentenceNetwork, pool
from bolt_encoders.transformer.source import ModelSource

#: "own" is the model's own pooling, and "mean" the mean of the last layer's tokens. "cls" is the
#: first token, or a causal model's last. "pooler" is BERT's tanh layer on that token, where the
#: model has one. "layers" joins that token's state after each layer, lowest first.
Readout = Literal["own", "mean", "cls", "pooler", "layers"]


class ReadoutNetwork(SentenceNetwork):
    def __init__(
        self, source: ModelSource, readout: Readout, prompt_length: int = 0, **loading: Any
    ) -> None:
        super().__init__(source, prompt_length, **loading)
        self.readout = readout
        self.reads_layers = readout == "layers"

    def read(self, output: Any, mask: Tensor) -> Tensor:
        if self.readout == "own":
            return super().read(output, mask)
        if self.readout == "pooler" and output.get("pooler_output") is not None:
            pooled: Tensor = output.pooler_output.float()
            return pooled
        layers = output.hidden_states[1:] if self.reads_layers else [output[0]]
        mode = "mean" if self.readout == "mean" else self.summary_token
        if mode == "cls":
            return torch.cat([tokens[:, 0].float() for tokens in layers], dim=1)
        return torch.cat([pool(tokens.float(), mask, mode) for tokens in layers], dim=1)
