"""Decides from a model's configuration alone whether its weights fit this machine."""

from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import psutil
import torch
from transformers import AutoConfig, AutoModel

from bolt_core import BoltError
from bolt_encoders.transformer.source import ModelSource, hub_errors
from bolt_llm.openset.options import DEFAULT_MODEL

_LARGE_ABOVE = 10**9
# Four bits, and a float32 scale for every 64 weights.
_QUANTISED_BYTES = 0.5 + 4 / 64
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@dataclass(frozen=True)
class Size:
    """Counts of weights. Embeddings are never quantised."""

    embeddings: int
    others: int

    @classmethod
    def of(cls, source: ModelSource) -> "Size":
        with hub_errors(source.location), torch.device("meta"):
            config = AutoConfig.from_pretrained(source.location, **source.loading_options)
            model = AutoModel.from_config(config, trust_remote_code=False)
        embeddings = model.get_input_embeddings().weight.numel()
        return cls(embeddings, model.num_parameters() - embeddings)

    @property
    def is_large(self) -> bool:
        return self.embeddings + self.others > _LARGE_ABOVE

    def least_bytes(self, bits: int) -> float:
        return 4 * self.embeddings + (_QUANTISED_BYTES if bits == 4 else 4) * self.others


def choose_bits(source: ModelSource, device: str, wanted: Literal["auto", 4, 32]) -> int:
    """How to hold the frozen weights, or an error if they cannot be held."""
    size = Size.of(source)
    bits = (4 if device == "cuda" and size.is_large else 32) if wanted == "auto" else wanted
    needed, memory = size.least_bytes(bits), device_memory(device)
    if needed > memory:
        raise BoltError(
            f"{source.location} needs over {needed / 1e9:.0f} GB in {bits} bits, and the {device} "
            f"has {memory / 1e9:.0f} GB. Choose a smaller model, such as -e {DEFAULT_MODEL}."
        )
    if bits == 4 and device != "cuda":
        raise BoltError("4-bit weights need a CUDA GPU. Without one, fit with --set bits=32.")
    if bits == 4 and find_spec("bitsandbytes") is None:
        raise BoltError("4-bit weights need: pip install bitsandbytes. Or fit with --set bits=32.")
    return bits


def device_memory(device: str) -> int:
    if device == "cuda":
        return int(torch.cuda.mem_get_info()[1])
    memory = int(psutil.virtual_memory().total)
    with suppress(OSError, ValueError):
        memory = min(memory, int(_CONTAINER_LIMIT.read_text()))
    return memory
