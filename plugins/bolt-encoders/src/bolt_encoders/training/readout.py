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
        self._summary_token = "lasttoken" if "lasttoken" in self.pooling else "cls"

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        if self.readout == "own":
            return super().forward(ids, mask)
        output = self.backbone(
            input_ids=ids, attention_mask=mask, output_hidden_states=self.readout == "layers"
        )
        if self.readout == "pooler" and output.get("pooler_output") is not None:
            pooled: Tensor = output.pooler_output.float()
            return pooled
        layers = output.hidden_states[1:] if self.readout == "layers" else [output[0]]
        mode = "mean" if self.readout == "mean" else self._summary_token
        if mode == "cls":
            return torch.cat([tokens[:, 0].float() for tokens in layers], dim=1)
        weights = torch.ones_like(ids) if mask is None else mask
        return torch.cat([pool(tokens.float(), weights, mode) for tokens in layers], dim=1)
