"""A transformer with its pooling, as one torch module."""

from collections.abc import Callable
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import AutoModel
from transformers.utils import logging as transformers_logging

from bolt_core.errors import BoltError
from bolt_encoders.transformer.recipe import inner_layers, read_recipe
from bolt_encoders.transformer.source import NEEDS_OWN_CODE, ModelSource, hub_errors

_ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "Identity": nn.Identity,
    "Tanh": nn.Tanh,
    "ReLU": nn.ReLU,
    "GELU": nn.GELU,
    "Sigmoid": nn.Sigmoid,
}


class SentenceNetwork(nn.Module):
    """Token ids to one vector a text. Padding goes on the right; no mask means no padding."""

    reads_layers = False

    def __init__(self, source: ModelSource, prompt_length: int = 0, **loading: Any) -> None:
        super().__init__()
        recipe = read_recipe(source)
        self.backbone = load_backbone(source, **loading)
        self.pooling = recipe.pooling
        self.unpooled_prefix = 0 if recipe.pools_prompt else prompt_length
        self.summary_token = "lasttoken" if "lasttoken" in self.pooling else "cls"
        self.head = nn.Sequential(
            *(
                _Dense(source, path) if kind == "Dense" else Normalise()
                for kind, path in recipe.after_pooling
            )
        )
        self.kept_width = recipe.width
        self.eval()

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        output = self.backbone(
            input_ids=ids, attention_mask=mask, output_hidden_states=self.reads_layers
        )
        return self.read(output, torch.ones_like(ids) if mask is None else mask)

    def read(self, output: Any, mask: Tensor) -> Tensor:
        """The texts' vectors, from the backbone's output."""
        if self.unpooled_prefix:
            mask = mask * (mask.cumsum(1) > self.unpooled_prefix)
        tokens = output.last_hidden_state.float()
        vectors: Tensor = self.head(torch.cat([pool(tokens, mask, m) for m in self.pooling], dim=1))
        return vectors[:, : self.kept_width]


class WithInnerLayers(nn.Module):
    """A network that also gives the summaries of `Encoder.encode_layers`, not yet normalised."""

    def __init__(self, network: SentenceNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        network = self.network
        output = network.backbone(input_ids=ids, attention_mask=mask, output_hidden_states=True)
        mask = torch.ones_like(ids) if mask is None else mask
        states = output.hidden_states
        layers = [states[layer].float() for layer in inner_layers(len(states) - 1)]
        opening = pool(layers[1][:, 1:3], mask[:, 1:3], "mean")
        summaries = [pool(tokens, mask, network.summary_token) for tokens in layers]
        return network.read(output, mask), torch.cat([opening, *summaries], dim=1)


class Normalise(nn.Module):
    def forward(self, vectors: Tensor) -> Tensor:
        return nn.functional.normalize(vectors)


def load_backbone(source: ModelSource, **options: Any) -> Any:
    """The bare transformer, or the encoder half of an encoder-decoder."""
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    with hub_errors(source.location):
        options = {"dtype": torch.float32, **options, **source.loading_options}
        model, report = AutoModel.from_pretrained(
            source.location, output_loading_info=True, **options
        )
    # Without its code, a model that borrows a known type's name would get random weights.
    if hasattr(model.config, "auto_map") and any("pooler" not in k for k in report["missing_keys"]):
        raise BoltError(f"{source.location} {NEEDS_OWN_CODE}")
    model.config.use_cache = False
    return model.get_encoder() if model.config.is_encoder_decoder else model


def pool(tokens: Tensor, mask: Tensor, mode: str) -> Tensor:
    """Pool (text, token, width) over the tokens where `mask` is 1."""
    weights = mask.unsqueeze(2).to(tokens.dtype)
    if mode == "max":
        return tokens.masked_fill(weights == 0, torch.finfo(tokens.dtype).min).amax(1)
    if mode == "cls":
        weights = weights * (weights.cumsum(1) == 1)
    elif mode == "lasttoken":
        weights = weights * (weights.cumsum(1) == weights.sum(1, keepdim=True))
    elif mode == "weightedmean":
        weights = weights * torch.ones_like(weights).cumsum(1)
    total = weights.sum(1).clamp(min=1)
    return (tokens * weights).sum(1) / (total.sqrt() if mode == "mean_sqrt_len_tokens" else total)


class _Dense(nn.Sequential):
    def __init__(self, source: ModelSource, folder: str) -> None:
        config = source.read_json(f"{folder}/config.json")
        activation = config.get("activation_function", "Tanh").rpartition(".")[2]
        file = source.file(f"{folder}/model.safetensors")
        if file is None or activation not in _ACTIVATIONS:
            raise BoltError(
                f"The Dense step of {source.location} needs safetensors weights and one of these "
                f"activations: {', '.join(_ACTIVATIONS)}."
            )
        shape = config["in_features"], config["out_features"]
        super().__init__(nn.Linear(*shape, config.get("bias", True)), _ACTIVATIONS[activation]())
        if config.get("use_residual"):
            self.append(nn.Identity() if shape[0] == shape[1] else nn.Linear(*shape, bias=False))
        weights = load_file(file).items()
        self.load_state_dict(
            {k.replace("linear", "0").replace("residual", "2"): v for k, v in weights}
        )

    def forward(self, input: Tensor) -> Tensor:
        linear, activation, *residual = self
        output: Tensor = activation(linear(input))
        return output + residual[0](input) if residual else output
