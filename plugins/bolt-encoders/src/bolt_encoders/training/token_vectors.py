"""The input of a word-level network: a vector for each token of a text."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from bolt_core.arrays import Floats
from bolt_encoders.training.tensors import on_device
from bolt_encoders.training.tokens import Tokens
from bolt_encoders.training.transformer import TrainableTransformer
from bolt_encoders.training.tuned import TorchEncoder
from bolt_encoders.training.vocabulary import Vocabulary

_RANDOM_REACH = 0.05


class TokenVectors(nn.Module, ABC):
    """`Tokens` to (text, token, width), with zeros for padding."""

    width: int

    @abstractmethod
    def tokenise(self, texts: Sequence[str]) -> Tokens: ...

    def prepare(self, texts: Sequence[str]) -> Tokens:
        """`tokenise`, for texts that are read every epoch."""
        return self.tokenise(texts)

    def forward(self, batch: Tokens) -> Tensor:
        vectors = self._padded(batch)
        return vectors * on_device(batch.grid()[1], vectors.device)[:, :, None]

    @abstractmethod
    def _padded(self, batch: Tokens) -> Tensor: ...


class WordTable(TokenVectors):
    """A vector for each word of a vocabulary, random at first."""

    def __init__(self, vocabulary: Vocabulary, width: int, max_length: int) -> None:
        super().__init__()
        self.width = width
        self.table = nn.Embedding(len(vocabulary), width)
        nn.init.uniform_(self.table.weight, -_RANDOM_REACH, _RANDOM_REACH)
        self._vocabulary = vocabulary
        self._max_length = max_length

    def start_from(self, vectors: Mapping[str, Floats]) -> None:
        """Other words get a random vector with the spread of these."""
        known = torch.as_tensor(np.array(list(vectors.values())))
        nn.init.normal_(self.table.weight, std=known.std(correction=0).item())
        self.table.weight.data[self._vocabulary.numbers(list(vectors))] = known

    def tokenise(self, texts: Sequence[str]) -> Tokens:
        return Tokens.of(self._vocabulary.ids(texts, self._max_length))

    def _padded(self, batch: Tokens) -> Tensor:
        vectors: Tensor = self.table(
            on_device(batch.ids[batch.grid()[0]], self.table.weight.device)
        )
        return vectors


class FrozenTransformer(TokenVectors):
    """A transformer's last layer. It is no submodule, so it is neither trained nor saved."""

    def __init__(self, encoder: TorchEncoder) -> None:
        super().__init__()
        transformer = TrainableTransformer(encoder, trains=0)
        self.width = transformer.width
        self._tokenise, self._prepare = transformer.tokenise, transformer.prepare
        self._token_vectors = transformer.token_vectors

    def tokenise(self, texts: Sequence[str]) -> Tokens:
        return self._tokenise(texts)

    def prepare(self, texts: Sequence[str]) -> Tokens:
        return self._prepare(texts)

    def _padded(self, batch: Tokens) -> Tensor:
        return self._token_vectors(batch)
