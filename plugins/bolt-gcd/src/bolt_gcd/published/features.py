"""How a method reads a text's feature, h, from its transformer."""

from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn import functional

from bolt_encoders.training.readout import Readout
from bolt_encoders.transformer.source import ModelSource

DROPOUT = 0.1
# The papers' losses and kernels assume vectors about as long as BERT's, not of length 1.
_SENTENCE_VECTOR_LENGTH = 10.0


class _FixedLength(nn.Module):
    def forward(self, vectors: Tensor) -> Tensor:
        return _SENTENCE_VECTOR_LENGTH * functional.normalize(vectors)


@dataclass(frozen=True)
class Feature:
    """The way to read a text's feature. With `dense`, a new tanh layer follows the readout."""

    readout: Readout = "cls"
    dense: bool = False

    def suited_to(self, source: ModelSource) -> "Feature":
        """A sentence encoder was trained for its own pooling, so it keeps that."""
        return Feature("own") if source.read_json("modules.json") else self

    def layer(self, width: int) -> nn.Module:
        if self.dense:
            return nn.Sequential(nn.Linear(width, width), nn.Tanh())
        return _FixedLength() if self.readout == "own" else nn.Identity()


def perceptron(width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(width, width), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(width, outputs)
    )


class ClassHead(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return super().forward(functional.dropout(input, DROPOUT, self.training))
