"""Runs a model with torch: on a GPU, or on a CPU where ONNX Runtime cannot."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from bolt_core.arrays import Floats
from bolt_core.errors import BoltError
from bolt_encoders.transformer.batching import in_row_order, length_batches, pad
from bolt_encoders.transformer.network import SentenceNetwork, WithInnerLayers

_TOKEN_BUDGETS = {"cuda": 32_768, "mps": 8_192, "cpu": 2_048}
# cuDNN's attention plans anew for every batch shape, which costs more than it saves.
ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class TorchEngine:
    def __init__(self, network: SentenceNetwork, pad_id: int, device: str, precision: str) -> None:
        self._network = network.to(device)
        self._pad_id = pad_id
        self._device = device
        self._is_half = precision == "fp16"
        if self._is_half:
            network.backbone.half()

    def __call__(self, tokens: Sequence[list[int]], with_inner: bool = False) -> list[Floats]:
        """The texts' vectors and, if asked, the summaries of their inner layers."""
        lengths = [len(ids) for ids in tokens]
        batches = length_batches(lengths, _TOKEN_BUDGETS[self._device], padded=True)
        try:
            with torch.inference_mode(), sdpa_kernel(ATTENTION_KERNELS):
                outputs = [self._run([tokens[row] for row in rows], with_inner) for rows in batches]
            arrays = [torch.cat(parts).cpu().numpy() for parts in zip(*outputs, strict=True)]
            if self._is_half and not all(np.isfinite(array).all() for array in arrays):
                # Models that were trained in bf16 reach values beyond the range of fp16.
                self._network.backbone.float()
                self._is_half = False
                return self(tokens, with_inner)
        except torch.OutOfMemoryError:
            raise BoltError(
                "The GPU ran out of memory. Use a smaller encoder, or --set encoder.device=cpu."
            ) from None
        if not np.isfinite(arrays[0]).all():
            raise BoltError("This model gives vectors that are not finite. Choose another encoder.")
        return [in_row_order(array, batches) for array in arrays]

    def _run(self, tokens: list[list[int]], with_inner: bool) -> Sequence[torch.Tensor]:
        ids, mask = (torch.from_numpy(part).to(self._device) for part in pad(tokens, self._pad_id))
        if with_inner:
            return WithInnerLayers(self._network).forward(ids, mask.long())
        return [self._network(ids, mask.long())]
