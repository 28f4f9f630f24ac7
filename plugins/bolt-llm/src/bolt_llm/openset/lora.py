"""A language model with LoRA adapters, as an encoder."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import nn

from bolt_core import BoltError
from bolt_encoders.training.readout import ReadoutNetwork
from bolt_encoders.training.tuned import TorchEncoder, Tuning

_DROPOUT = 0.1
# Query and value projections, and also the key's in a BERT-like or fused attention.
_PROJECTIONS = (
    ("q_proj", "v_proj"),
    ("query", "key", "value"),
    ("q", "k", "v"),
    ("q_lin", "k_lin", "v_lin"),
    ("qkv_proj",),
    ("query_key_value",),
    ("c_attn",),
    ("Wqkv",),
)


@dataclass(frozen=True, eq=False, kw_only=True)
class LoraTuning(Tuning):
    rank: int
    alpha: int
    bits: int


class LoraEncoder(TorchEncoder):
    """Only the adapters are unfrozen. Prediction computes in 32 bits, whatever the weights'."""

    tuning: LoraTuning

    def _untuned_network(self, **loading: Any) -> ReadoutNetwork:
        from peft import LoraConfig, inject_adapter_in_model

        from bolt_llm.openset.memory import choose_bits

        # A saved model may be opened on a smaller machine than the one that trained it.
        if choose_bits(self.source, self.device, 4 if self.tuning.bits == 4 else 32) == 4:
            loading |= _in_four_bits()
        network = super()._untuned_network(**loading).requires_grad_(False)
        adapters = LoraConfig(
            r=self.tuning.rank,
            lora_alpha=self.tuning.alpha,
            lora_dropout=_DROPOUT,
            target_modules=self._projections(network.backbone),
        )
        inject_adapter_in_model(adapters, network.backbone)
        return network.eval()

    def _projections(self, backbone: nn.Module) -> list[str]:
        names = {path.rpartition(".")[2] for path, _ in backbone.named_modules()}
        for projections in _PROJECTIONS:
            if names.issuperset(projections):
                return list(projections)
        raise BoltError(f"{self.name} has no attention projections that BOLT can adapt.")


def _in_four_bits() -> dict[str, Any]:
    from transformers import BitsAndBytesConfig

    quantisation = BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_compute_dtype=torch.float32,
        # A pooler that was not published starts at random, and would never be quantised.
        llm_int8_skip_modules=["pooler"],
    )
    return {"quantization_config": quantisation, "device_map": {"": torch.cuda.current_device()}}
