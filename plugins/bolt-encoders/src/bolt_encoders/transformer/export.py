"""Writes a model's ONNX graph in a given precision, and checks it against the exact model."""

import logging
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import onnx

from bolt_encoders.transformer.onnx_engine import AGREEMENT, GRAPH, OnnxEngine
from bolt_encoders.transformer.packed_graph import OPSET
from bolt_encoders.transformer.quantise import quantise
from bolt_encoders.vectors import unit

if TYPE_CHECKING:
    from bolt_encoders.transformer.encoder import TransformerEncoder

logger = logging.getLogger("bolt")

_PROBES = [
    "thanks",
    "How do I reset the password for my account?",
    "今天北京的天气怎么样？",
    "The committee met on Tuesday, 4 March, and approved $1.2 million for new roads. " * 3,
]


def export(encoder: "TransformerEncoder", precision: str, folder: Path) -> None:
    """Fill `folder` with a graph, and record how well it agrees with the exact model."""
    probes = encoder.tokenizer(_PROBES)
    if (model := encoder.graph(folder)) is not None:
        onnx.save(model, folder / GRAPH)
        exact = OnnxEngine(folder)(probes)[0]
    else:
        exact = encoder.torch_engine()(probes)[0]
        model = _trace(encoder, max(probes, key=len))

    agreement = 0.0
    if model is not None:
        if precision == "int8":
            quantise(model, folder, encoder.token_vectors == "fp16")
        kept = {tensor.name for tensor in model.graph.initializer}
        for file in [file for file in folder.iterdir() if file.name not in kept]:
            file.unlink()
        onnx.save(model, folder / GRAPH, save_as_external_data=True, location="weights")
        agreement = (unit(OnnxEngine(folder)(probes)[0]) * unit(exact)).sum(axis=1).mean()
    (folder / AGREEMENT).write_text(str(agreement))


def _trace(encoder: "TransformerEncoder", example: list[int]) -> onnx.ModelProto | None:
    import torch

    from bolt_encoders.transformer.network import WithInnerLayers

    logger.info("Preparing %s for this CPU. This happens once.", encoder.name)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                WithInnerLayers(encoder.network(attn_implementation="eager")).eval(),
                (torch.tensor([example, example]),),
                input_names=["ids"],
                dynamic_shapes=({0: "texts", 1: "tokens"},),
                opset_version=OPSET,
                verbose=False,
            )
    except torch.onnx.errors.OnnxExporterError:
        logger.info("The model cannot be exported to ONNX, so torch will run it.")
        return None
    assert program is not None
    return program.model_proto
