"""Runs a model with torch: on a GPU, or on a CPU when it cannot be exported."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from bolt_core.arrays import Floats
from bolt_core.errors import BoltError
from bolt_encoders.transformer.batching import in_row_order, length_batches, pad
from bolt_encoders.transformer.network import SentenceNetwork

_TOKEN_BUDGETS = {"cuda": 32_768, "mps": 8_192, "cpu": 2_048}
# cuDNN's attention plans anew for every batch shape, which costs more than it saves.
ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class TorchEngine:
    def __init__(self, network: SentenceNetwork, pad_id: int, device: str, precision: str) -> None:
        self._network = network.to(device)
        self._pad_id = pad_id
        self._device = device
        if precision == "fp16":
            network.backbone.half()

    def __call__(self, tokens: Sequence[list[int]]) -> Floats:
        lengths = [len(ids) for ids in tokens]
        batches = length_batches(lengths, _TOKEN_BUDGETS[self._device], padded=True)
        try:
            with torch.inference_mode(), sdpa_kernel(ATTENTION_KERNELS):
                outputs = [self._run([tokens[row] for row in rows]) for rows in batches]
        except torch.OutOfMemoryError:
            raise BoltError(
                "The GPU ran out of memory. Use a smaller encoder, or --set encoder.device=cpu."
            ) from None
        vectors = torch.cat(outputs).cpu().numpy()
        if not np.isfinite(vectors).all():
            raise BoltError("This model overflows in fp16. Use --set encoder.precision=fp32.")
        return in_row_order(vectors, batches)

    def _run(self, tokens: list[list[int]]) -> torch.Tensor:
        ids, mask = (torch.from_numpy(part).to(self._device) for part in pad(tokens, self._pad_id))
        vectors: torch.Tensor = self._network(ids, mask.long())
        return vectors
