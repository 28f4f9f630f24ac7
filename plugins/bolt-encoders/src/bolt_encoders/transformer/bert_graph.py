"""Builds the ONNX graph of a BERT or an MPNet from its published weights, without torch."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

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
    """The graph with `changed` weights in place of the published, or None if it takes torch.

    Each matrix goes to a file of its name in `folder`, since a graph's own copies cost memory.
    """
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
        vectors = bert.node("Concat", *map(bert.first_token, states[1:]), axis=1)
    elif (recipe.pooling[0] if readout == "own" else readout) == "mean":
        vectors = bert.mean(states[-1])
    else:
        vectors = bert.first_token(states[-1])
    if readout == "pooler":
        vectors = bert.node("Tanh", bert.linear(vectors, "pooler.dense", "Gemm"))
    if readout == "own" and recipe.after_pooling:
        vectors = bert.node("LpNormalization", vectors)
    layers = [states[layer] for layer in inner_layers(len(states) - 1)]
    opening = bert.mean(bert.node("Slice", layers[1], [1], [3], [1]))
    inner = bert.node("Concat", opening, *map(bert.first_token, layers), axis=1)
    return bert.finished(vectors, inner)


def _as_in_bert(name: str) -> str:
    for pattern, replacement in _RENAMINGS.items():
        name = re.sub(pattern, replacement, name)
    return name


class _Bert:
    """A graph under construction. Its values are named by strings, and no text is padded."""

    def __init__(self, config: dict[str, Any], weights: dict[str, Any], folder: Path) -> None:
        self._config, self._weights, self._folder = config, weights, folder
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        self._model = helper.make_model(
            helper.make_graph([], "bert", [], []), opset_imports=opsets, ir_version=10
        )

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add an operator, and name its output. An input that is no name becomes a constant."""
        graph = self._model.graph
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{operator}{len(graph.node)}"
        graph.node.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def finished(self, *outputs: str) -> ModelProto:
        graph, declare = self._model.graph, helper.make_tensor_value_info
        graph.input.append(declare("ids", TensorProto.INT64, ["texts", "tokens"]))
        graph.output.extend(declare(name, TensorProto.FLOAT, None) for name in outputs)
        return self._model

    def hidden_states(self) -> list[str]:
        """The embeddings, and what leaves each layer."""
        node, is_mpnet = self.node, self._config["model_type"] == "mpnet"
        steps = node("Range", 0, node("Gather", node("Shape", "ids"), 1), 1)
        tokens = node("Gather", self._take("embeddings.word_embeddings.weight"), "ids")
        if is_mpnet:
            # MPNet counts from 2, and gives its padding token, which has id 1, the position 1.
            counts = node("Cast", node("Not", node("Equal", "ids", 1)), to=TensorProto.INT64)
            positions = node("Add", node("Mul", node("CumSum", counts, 1), counts), 1)
            bias = self._distance_bias(steps)
        else:
            tokens = node("Add", tokens, self._take("embeddings.token_type_embeddings.weight")[0])
            # Given no bias, ONNX Runtime sums in blocks whose size differs between CPUs.
            zeros = node("Cast", node("Mul", steps, 0), to=TensorProto.FLOAT)
            positions, bias = steps, node("Add", zeros, node("Unsqueeze", zeros, [0, 1, 3]))
        placed = node("Gather", self._take("embeddings.position_embeddings.weight"), positions)
        states = [self._add_and_norm(tokens, placed, "embeddings")]
        for layer in range(self._config["num_hidden_layers"]):
            states.append(self._layer(states[-1], bias, f"encoder.layer.{layer}"))
        return states

    def linear(self, x: str, name: str, operator: str = "MatMul") -> str:
        """Only a MatMul is quantised later."""
        product = self.node(operator, x, self._take(f"{name}.weight").T)
        return self.node("Add", product, self._take(f"{name}.bias"))

    def first_token(self, states: str) -> str:
        return self.node("Gather", states, 0, axis=1)

    def mean(self, states: str) -> str:
        return self.node("ReduceMean", states, [1], keepdims=0)

    def _layer(self, x: str, bias: str, name: str) -> str:
        parts = [self.linear(x, f"{name}.attention.self.{p}") for p in ("query", "key", "value")]
        heads = self._config["num_attention_heads"]
        attended = self.node(
            "MultiHeadAttention", *parts, "", "", bias, num_heads=heads, domain="com.microsoft"
        )
        attended = self.linear(attended, f"{name}.attention.output.dense")
        x = self._add_and_norm(attended, x, f"{name}.attention.output")
        wide = self.node("Gelu", self.linear(x, f"{name}.intermediate.dense"))
        return self._add_and_norm(self.linear(wide, f"{name}.output.dense"), x, f"{name}.output")

    def _add_and_norm(self, x: str, y: str, name: str) -> str:
        scale, shift = (self._take(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        epsilon = self._config.get("layer_norm_eps", 1e-12)
        return self.node(
            "LayerNormalization", self.node("Add", x, y), scale, shift, epsilon=epsilon
        )

    def _distance_bias(self, steps: str) -> str:
        """MPNet's bias for each head, query and key, which depends on the key's offset."""
        longest = self._config["max_position_embeddings"]
        offsets = np.arange(-longest, longest)
        # Each direction has 16 buckets: one a distance up to 8, then two a doubling.
        far = np.minimum(2 + np.log2(np.maximum(offsets**2, 1)).astype(int), 15)
        buckets = np.where(abs(offsets) < 8, abs(offsets), far) + 16 * (offsets > 0)
        table = self._take("encoder.relative_attention_bias.weight")[buckets].T[None]
        keys, queries = self.node("Add", steps, longest), self.node("Unsqueeze", steps, [1])
        return self.node("Gather", table, self.node("Sub", keys, queries), axis=2)

    def _take(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._weights.pop(name), dtype=np.float32)

    def _constant(self, values: Any) -> str:
        constants, array = self._model.graph.initializer, np.asarray(values)
        name = f"constant{len(constants)}"
        if array.ndim < 2:
            constants.append(numpy_helper.from_array(array, name))
            return name
        np.ascontiguousarray(array).tofile(self._folder / name)
        tensor = constants.add(name=name, dims=array.shape, data_type=TensorProto.FLOAT)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=name)
        return name
