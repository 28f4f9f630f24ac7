"""Builds the ONNX graph of a BERT or an MPNet from its published weights, without torch."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto
from safetensors import safe_open

from bolt_encoders.transformer.packed_graph import PackedGraph
from bolt_encoders.transformer.recipe import inner_layers, is_plain_bert, read_recipe
from bolt_encoders.transformer.source import ModelSource, hub_errors

# How checkpoints differ from BERT's names: by a model's prefix, by their age, or as MPNet's.
_RENAMINGS = {
    r"^(backbone|bert|mpnet)\.": "",
    r"\.gamma$": ".weight",
    r"\.beta$": ".bias",
    r"attn\.q\.": "self.query.",
    r"attn\.k\.": "self.key.",
    r"attn\.v\.": "self.value.",
    r"attn\.o\.": "output.dense.",
    r"attention\.LayerNorm": "attention.output.LayerNorm",
}


def bert_graph(
    source: ModelSource, folder: Path, readout: str, changed: Mapping[str, NDArray[Any]]
) -> ModelProto | None:
    """The graph with `changed` weights in place of the published, or None if it takes torch."""
    recipe, config = read_recipe(source), source.read_json("config.json")
    if not (is_plain_bert(config) and recipe.is_plain):
        return None
    if (file := source.file("model.safetensors")) is None:
        return None
    with hub_errors(source.location), safe_open(file, "numpy") as published:
        weights = {_as_in_bert(name): published.get_tensor(name) for name in published.keys()}  # noqa: SIM118
        weights |= {_as_in_bert(name): values for name, values in changed.items()}
        if readout == "pooler" and "pooler.dense.weight" not in weights:
            return None
        bert = _Bert(config, weights, folder)
        states = bert.hidden_states()
    if readout == "layers":
        vectors = bert.stacked(lambda group: bert.first_tokens(states[1:], group))
    elif (recipe.pooling[0] if readout == "own" else readout) == "mean":
        vectors = bert.stacked(lambda group: bert.mean(states[-1], group))
    else:
        vectors = bert.stacked(lambda group: bert.first_tokens(states[-1:], group))
    if readout == "pooler":
        vectors = bert.node("Tanh", bert.linear(vectors, "pooler.dense", "Gemm"))
    if readout == "own" and recipe.after_pooling:
        vectors = bert.node("LpNormalization", vectors)
    layers = [states[layer] for layer in inner_layers(len(states) - 1)]

    def summaries(group: str) -> str:
        opening = bert.mean(layers[1], bert.node("Slice", group, [1], [3], [1]))
        return bert.node("Concat", opening, bert.first_tokens(layers, group), axis=1)

    return bert.finished(vectors, bert.stacked(summaries))


def _as_in_bert(name: str) -> str:
    for pattern, replacement in _RENAMINGS.items():
        name = re.sub(pattern, replacement, name)
    return name


class _Bert(PackedGraph):
    """States are (token, width) matrices. Only positions, attention and pooling see the texts."""

    def __init__(self, config: dict[str, Any], weights: dict[str, Any], folder: Path) -> None:
        super().__init__(folder)
        self._config, self._weights = config, weights
        self._is_mpnet = config["model_type"] == "mpnet"

    def hidden_states(self) -> list[str]:
        """The embeddings, and what leaves each layer."""
        tokens = self.node("Gather", self._take("embeddings.word_embeddings.weight"), "ids")
        if not self._is_mpnet:
            first_type = self._take("embeddings.token_type_embeddings.weight")[0]
            tokens = self.node("Add", tokens, first_type)
        biases = [self.each_group(self._distance_bias)] if self._is_mpnet else []
        states = [self._add_and_norm(tokens, self.stacked(self._position_vectors), "embeddings")]
        for layer in range(self._config["num_hidden_layers"]):
            states.append(self._layer(states[-1], biases, f"encoder.layer.{layer}"))
        return states

    def linear(self, x: str, name: str, operator: str = "MatMul") -> str:
        """Only a MatMul is quantised later."""
        product = self.node(operator, x, self._take(f"{name}.weight").T)
        return self.node("Add", product, self._take(f"{name}.bias"))

    def first_tokens(self, layers: list[str], group: str) -> str:
        firsts = self.node("Gather", group, 0, axis=1)
        return self.node("Concat", *(self.node("Gather", x, firsts) for x in layers), axis=1)

    def mean(self, states: str, group: str) -> str:
        return self.node("ReduceMean", self.node("Gather", states, group), [1], keepdims=0)

    def _position_vectors(self, group: str) -> str:
        node = self.node
        if self._is_mpnet:
            # MPNet counts from 2, and gives its padding token, which has id 1, the position 1.
            is_padding = node("Equal", node("Gather", "ids", group), 1)
            counts = node("Cast", node("Not", is_padding), to=TensorProto.INT64)
            positions = node("Add", node("Mul", node("CumSum", counts, 1), counts), 1)
        else:
            positions = node("Sub", group, node("Gather", group, [0], axis=1))
        table = self._take("embeddings.position_embeddings.weight")
        return node("Gather", table, node("Reshape", positions, [-1]))

    def _layer(self, x: str, biases: list[str], name: str) -> str:
        attended = self._attention(x, biases, f"{name}.attention.self")
        attended = self.linear(attended, f"{name}.attention.output.dense")
        x = self._add_and_norm(attended, x, f"{name}.attention.output")
        wide = self.node("Gelu", self.linear(x, f"{name}.intermediate.dense"))
        return self._add_and_norm(self.linear(wide, f"{name}.output.dense"), x, f"{name}.output")

    def _attention(self, x: str, biases: list[str], name: str) -> str:
        """ONNX Runtime's fused operator is no faster, and sums in blocks that vary with the CPU."""
        node, heads = self.node, self._config["num_attention_heads"]
        width = self._config["hidden_size"]
        for kind in ("weight", "bias"):
            parts = [self._take(f"{name}.{part}.{kind}") for part in ("query", "key", "value")]
            self._weights[f"{name}.{kind}"] = np.concatenate(parts)
        # Each token has a row for each head's query, then for their keys, then their values.
        rows = node("Reshape", self.linear(x, name), [-1, width // heads])

        def attend(group: str, *bias: str) -> str:
            first = node("Mul", node("Unsqueeze", group, [1]), 3 * heads)
            places = node("Add", first, node("Unsqueeze", np.arange(heads), [1]))
            query = node("Gather", rows, places)
            key, value = (node("Gather", rows, node("Add", places, n * heads)) for n in (1, 2))
            scale = float(1 / np.sqrt(np.float32(width // heads)))
            scores = node("FusedMatMul", query, key, transB=1, alpha=scale, domain="com.microsoft")
            shares = node("Softmax", node("Add", scores, *bias) if bias else scores)
            by_token = node("Transpose", node("MatMul", shares, value), perm=[0, 2, 1, 3])
            return node("Reshape", by_token, [-1, width])

        return self.stacked(attend, *biases)

    def _add_and_norm(self, x: str, y: str, name: str) -> str:
        scale, shift = (self._take(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        epsilon = self._config.get("layer_norm_eps", 1e-12)
        return self.node(
            "LayerNormalization", self.node("Add", x, y), scale, shift, epsilon=epsilon
        )

    def _distance_bias(self, group: str) -> str:
        """MPNet's bias for each head, query and key, which depends on the key's offset."""
        longest = self._config["max_position_embeddings"]
        offsets = np.arange(-longest, longest)
        # Each direction has 16 buckets: one a distance up to 8, then two a doubling.
        far = np.minimum(2 + np.log2(np.maximum(offsets**2, 1)).astype(int), 15)
        buckets = np.where(abs(offsets) < 8, abs(offsets), far) + 16 * (offsets > 0)
        table = self._take("encoder.relative_attention_bias.weight")[buckets].T[None]
        steps = self.node("Range", 0, self.node("Gather", self.node("Shape", group), 1), 1)
        keys, queries = self.node("Add", steps, longest), self.node("Unsqueeze", steps, [1])
        return self.node("Gather", table, self.node("Sub", keys, queries), axis=2)

    def _take(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._weights.pop(name), dtype=np.float32)
