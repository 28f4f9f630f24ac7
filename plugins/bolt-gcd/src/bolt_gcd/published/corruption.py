"""Corrupted copies of tokenised texts. Random numbers come from torch, as a loss's must."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from bolt_core.arrays import Flags, Floats, Ints
from bolt_encoders.training.tokens import Tokens
from bolt_encoders.transformer.tokenising import TextTokenizer

_REPLACED = 0.25 * 0.9
_SELECTED, _MASKED, _RANDOMISED = 0.15, 0.8, 0.1


@dataclass(frozen=True, eq=False)
class Corruption:
    """Random changes to tokens. Only `ordinary` ids are changed, or take the place of others."""

    ordinary: Ints
    is_ordinary: Flags

    @classmethod
    def of(cls, tokenizer: TextTokenizer) -> Self:
        backend = tokenizer.backend
        added = backend.get_added_tokens_decoder()
        special = [*(id_ for id_ in added if added[id_].special), *backend.encode("").ids]
        is_ordinary = np.ones(backend.get_vocab_size(), dtype=bool)
        is_ordinary[[*special, tokenizer.pad_id]] = False
        return cls(np.flatnonzero(is_ordinary), is_ordinary)

    def replaced(self, batch: Tokens) -> Tokens:
        """Random token replacement: nine in ten of a quarter of the tokens become random ones."""
        batch = joined(batch)
        is_replaced = self.is_ordinary[batch.ids] & (_chances(batch) < _REPLACED)
        return replace(batch, ids=np.where(is_replaced, self._random_ids(batch), batch.ids))

    def masked(self, batch: Tokens, mask_id: int) -> tuple[Tokens, Flags, Ints]:
        """BERT's masking: the input, the (row, token) places to predict, and their true ids."""
        batch = joined(batch)
        is_selected = self.is_ordinary[batch.ids] & (_chances(batch) < _SELECTED)
        fate = _chances(batch)
        ids = np.select(
            [is_selected & (fate < _MASKED), is_selected & (fate < _MASKED + _RANDOMISED)],
            [mask_id, self._random_ids(batch)],
            batch.ids,
        )
        positions, is_real = batch.grid()
        return replace(batch, ids=ids), is_selected[positions] & is_real, batch.ids[is_selected]

    def _random_ids(self, batch: Tokens) -> Ints:
        return self.ordinary.take(torch.randint(len(self.ordinary), batch.ids.shape).numpy())


def joined(*batches: Tokens) -> Tokens:
    """The batches' rows in ids of their own, so that one pass serves them all."""
    grids = [(batch.ids, *batch.grid()) for batch in batches]
    lengths = np.concatenate([batch.lengths for batch in batches])
    ids = np.concatenate([ids[positions[is_real]] for ids, positions, is_real in grids])
    return Tokens(ids, lengths.cumsum() - lengths, lengths)


def _chances(batch: Tokens) -> Floats:
    return torch.rand(len(batch.ids)).numpy()
