"""Exports a network to ONNX, and checks the export against torch."""

import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch

from bolt_encoders.transformer.network import SentenceNetwork
from bolt_encoders.transformer.onnx_engine import AGREEMENT, GRAPH, OnnxEngine
from bolt_encoders.transformer.quantise import quantise
from bolt_encoders.transformer.tokenising import TextTokenizer
from bolt_encoders.vectors import unit

logger = logging.getLogger("bolt")

_PROBES = [
    "thanks",
    "How do I reset the password for my account?",
    "今天北京的天气怎么样？",
    "The committee met on Tuesday, 4 March, and approved $1.2 million for new roads. " * 3,
]


def export(
    network: SentenceNetwork, tokenizer: TextTokenizer, precision: str, folder: Path
) -> None:
    """Fill `folder` with a graph, and record how well it agrees with torch."""
    probes = tokenizer(_PROBES)
    with torch.no_grad():
        expected = unit(np.vstack([network(torch.tensor([ids])).numpy() for ids in probes]))

    agreement = 0.0
    if (program := _trace(network, max(probes, key=len))) is not None:
        model = program.model_proto
        if precision == "int8":
            quantise(model)
        onnx.save(model, folder / GRAPH, save_as_external_data=True, location="weights")
        agreement = (unit(OnnxEngine(folder)(probes)) * expected).sum(axis=1).mean()
    (folder / AGREEMENT).write_text(str(agreement))


def _trace(network: SentenceNetwork, example: list[int]) -> torch.onnx.ONNXProgram | None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            return torch.onnx.export(
                network,
                (torch.tensor([example, example]),),
                input_names=["ids"],
                dynamic_shapes=({0: "texts", 1: "tokens"},),
                opset_version=20,
                verbose=False,
            )
    except torch.onnx.errors.OnnxExporterError:
        logger.info("The model cannot be exported to ONNX, so torch will run it.")
        return None
