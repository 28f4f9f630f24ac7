"""Rewrites an ONNX graph's matrix products in 8-bit integers, with one scale a token.

ONNX Runtime's own dynamic quantisation takes one scale for the whole batch, which makes a
text's vector depend on its batch-mates.
"""

from pathlib import Path
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

# AVX2 adds pairs of u8 x s8 products in 16 bits, and 2 x 255 x 64 is the most that fits.
_LARGEST_WEIGHT = 64
_CONSTANTS = {
    "int8/last_axis": np.array([-1]),
    "int8/zero_point": np.uint8(128),
    # GELU is never below minus this, which saves a search for the lowest of its outputs.
    "int8/gelu_depth": np.float32(0.17),
    "int8/step": np.float32(1 / 127),
    "int8/tiny": np.float32(1e-12),
}


def quantise(model: ModelProto, folder: Path, halve_tokens: bool = False) -> None:
    """`folder` holds the weights that are not in the graph itself.

    With `halve_tokens`, the table of token vectors, which is most of a small model, is float16.
    """
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer if len(tensor.dims) == 2}
    constants: dict[str, Any] = dict(_CONSTANTS)
    gelus = {node.output[0] for node in graph.node if node.op_type == "Gelu"}
    nodes, quantised = [], set()
    for node in graph.node:
        is_lookup = node.op_type == "Gather" and node.input[0] in weights and node.input[1] == "ids"
        if is_lookup and halve_tokens:
            half = f"{node.input[0]}/half"
            values = numpy_helper.to_array(weights[node.input[0]], str(folder))
            constants[half] = values.astype(np.float16)
            nodes += _half_lookup(half, node.output[0])
            continue
        if node.op_type != "MatMul" or node.input[1] not in weights:
            nodes.append(node)
            continue
        tokens, weight = node.input
        # A traced query, key and value read the same tokens, which are quantised once.
        if tokens not in quantised:
            quantised.add(tokens)
            nodes += _quantise_tokens(tokens, weights[weight].dims[0], tokens in gelus)
        values = numpy_helper.to_array(weights[weight], str(folder))
        scales = np.maximum(np.abs(values).max(axis=0), 1e-12) / _LARGEST_WEIGHT
        constants[f"{weight}/int8"] = np.round(values / scales).astype(np.int8)
        constants[f"{weight}/scale"] = scales
        nodes.append(_integer_product(tokens, weight, node.output[0]))

    bodies = [inner for node in nodes for each in node.attribute for inner in each.g.node]
    still_read = {name for node in nodes + bodies for name in node.input}
    for tensor in [tensor for tensor in weights.values() if tensor.name not in still_read]:
        graph.initializer.remove(tensor)
    graph.initializer.extend(
        numpy_helper.from_array(np.asarray(v), k) for k, v in constants.items()
    )
    del graph.node[:]
    graph.node.extend(nodes)
    if all(opset.domain != "com.microsoft" for opset in model.opset_import):
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))


def _half_lookup(table: str, output: str) -> list[Any]:
    return [
        helper.make_node("Gather", [table, "ids"], [f"{output}/half"]),
        helper.make_node("Cast", [f"{output}/half"], [output], to=TensorProto.FLOAT),
    ]


def _quantise_tokens(x: str, width: int, is_gelu: bool) -> list[Any]:
    def node(operator: str, inputs: list[str], output: str, **attributes: Any) -> Any:
        return helper.make_node(operator, inputs, [f"{x}/{output}"], **attributes)

    depth = [
        node("ReduceMin", [x, "int8/last_axis"], "lowest"),
        node("Neg", [f"{x}/lowest"], "depth"),
    ]
    least = ["int8/gelu_depth"] if is_gelu else [f"{x}/depth", "int8/tiny"]
    middle = numpy_helper.from_array(np.array([_CONSTANTS["int8/zero_point"]]))
    return [
        *([] if is_gelu else depth),
        node("ReduceMax", [x, "int8/last_axis"], "highest"),
        node("Max", [f"{x}/highest", *least], "reach"),
        node("Mul", [f"{x}/reach", "int8/step"], "scale"),
        node("Shape", [f"{x}/scale"], "shape"),
        node("ConstantOfShape", [f"{x}/shape"], "zero", value=middle),
        node("QuantizeLinear", [x, f"{x}/scale", f"{x}/zero"], "int8", axis=-1, block_size=width),
    ]


def _integer_product(x: str, weight: str, output: str) -> Any:
    operands = [f"{x}/int8", f"{weight}/int8", f"{x}/scale", f"{weight}/scale", "int8/zero_point"]
    return helper.make_node("MatMulIntegerToFloat", operands, [output], domain="com.microsoft")
