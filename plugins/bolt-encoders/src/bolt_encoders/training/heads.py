"""Small layers that go on top of an encoder."""

from torch import Tensor, nn
from torch.nn import functional


def glorot_linear(inputs: int, outputs: int) -> nn.Linear:
    """A layer that starts as Keras's do. Torch's random biases would drown unit-length inputs."""
    layer = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class CosineHead(nn.Linear):
    """The cosine between a vector and each class's direction."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__(width, classes, bias=False)

    def forward(self, input: Tensor) -> Tensor:
        return functional.normalize(input) @ functional.normalize(self.weight).T
