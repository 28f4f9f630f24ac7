"""What the seven share: a network that is trained, saved, and run on texts."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import torch
from torch import nn

from bolt_core import BoltError, OstcMethod, TrainingSet
from bolt_core.arrays import Floats
from bolt_encoders.training.inference import infer
from bolt_encoders.training.options import TrainingSettings
from bolt_encoders.training.tensors import Weights, as_weights, assign, device_for
from bolt_encoders.training.tokens import Tokens
from bolt_encoders.training.trainer import Trainer, training
from bolt_ostc.scorers.scorer import Outputs

S = TypeVar("S", bound=TrainingSettings)
N = TypeVar("N", bound=nn.Module)


@dataclass(frozen=True)
class Shape:
    """The size of a network: its input's `width` for each of `layers`, and its classes."""

    width: int
    classes: int
    layers: int = 1


def require_two_classes(data: TrainingSet) -> None:
    if data.n_known < 2:
        raise BoltError("This method learns by telling classes apart, so it needs two known ones.")


class NetworkMethod(OstcMethod[S], Generic[S, N]):
    """A method whose `network` gives features and logits, by default from the encoder's vectors."""

    shape_: Shape
    weights_: Weights
    network: N

    @abstractmethod
    def new_network(self, shape: Shape) -> N: ...

    @abstractmethod
    def learn(self, data: TrainingSet, trainer: Trainer) -> None:
        """Call `start_network`, train it, and fit the rule that rejects."""

    def fit(self, data: TrainingSet) -> None:
        require_two_classes(data)
        inputs = (type(self), self.settings, data.train, data.dev)
        with training(self.encoder, self.seed, *inputs) as trainer:
            self.learn(data, trainer)
        self.weights_ = as_weights(self.network.state_dict())
        self.details["training"] = trainer.report

    def load(self, folder: Path) -> None:
        super().load(folder)
        self.restore_inputs()
        self.start_network(self.shape_)
        assign(self.network, self.weights_)

    def restore_inputs(self) -> None:
        """After loading, rebuild whatever feeds the network."""

    def start_network(self, shape: Shape) -> None:
        self.shape_ = shape
        self.network = self.new_network(shape).to(device_for(self.encoder)).eval()

    def inputs(self, texts: Sequence[str]) -> Tokens | Floats:
        return self.vectors(texts)

    def vectors(self, texts: Sequence[str]) -> Floats:
        # Loading an encoder may draw random numbers, and with cached vectors it is not loaded.
        with torch.random.fork_rng([], device_type="cuda"):
            return self.encoder.encode(texts)

    def outputs(self, texts: Sequence[str]) -> Outputs:
        if not len(texts):
            return Outputs(*(column[:0] for column in self.outputs([""])))
        return Outputs(*infer(self.network, self.inputs(texts), device_for(self.encoder)))
