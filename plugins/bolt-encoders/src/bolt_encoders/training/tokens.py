"""Texts tokenised once, from which batches are cut."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from bolt_core.arrays import Flags, Ints
from bolt_encoders.training.tensors import on_device

# What one more pass through a model costs, in tokens. A GPU mostly waits for launches.
_PASS_COSTS = {"cuda": 8_192, "mps": 1_024, "cpu": 64}


@dataclass(frozen=True, eq=False)
class Tokens:
    """Tokenised texts, kept as spans of one array. Each text has at least one token.

    To corrupt tokens, make new `Tokens` from the changed ids, which then pass through every layer.

    Attributes:
        ids: The token ids of all the texts, end to end.
        starts, lengths: Where each text starts in `ids`, and how many tokens it has.
        frozen: For each entry of `ids`, the output of a transformer's frozen layers, if it is kept.

    Example:
        >>> from bolt_encoders.training.tokens import Tokens
        >>> Tokens.of([[7, 8], [9]]).starts.tolist()
        [0, 2]
    """

    ids: Ints
    starts: Ints
    lengths: Ints
    frozen: Tensor | None = None

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]]) -> "Tokens":
        """Make the tokens of `rows`, which has a list of ids for each text."""
        lengths = np.array([len(row) for row in rows], dtype=np.int64)
        ids = np.fromiter(chain.from_iterable(rows), dtype=np.int64)
        return cls(ids, lengths.cumsum() - lengths, lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, rows: Ints | list[int] | slice) -> "Tokens":
        return replace(self, starts=self.starts[rows], lengths=self.lengths[rows])

    def span(self, row: int) -> Ints:
        """Return the positions in `ids` of one `row`."""
        return np.arange(self.starts[row], self.starts[row] + self.lengths[row])

    def picked(self, rows: Sequence[Ints]) -> "Tokens":
        """Return new `rows` that are made of these positions, with the frozen states they had."""
        positions = Tokens.of([row.tolist() for row in rows])
        frozen = None if self.frozen is None else self.frozen[positions.ids]
        return replace(positions, ids=self.ids[positions.ids], frozen=frozen)

    def grid(self) -> tuple[Ints, Flags]:
        """Positions in `ids` as (row, token), padded to the longest row, and which are real."""
        steps = np.arange(self.lengths.max())
        mask = steps < self.lengths[:, None]
        return self.starts[:, None] + steps * mask, mask


def by_length(network: Callable[[Tokens], Tensor], batch: Tokens, device: str) -> Tensor:
    """`network(batch)`, with less padding. The network must treat rows independently.

    It gives one vector a row, or one a token.
    """
    groups = length_groups(batch.lengths, _PASS_COSTS[device])
    if len(groups) == 1:
        return network(batch)
    parts = [network(batch[rows]) for rows in groups]
    if parts[0].ndim == 3:
        widest = parts[-1].shape[1]
        parts = [functional.pad(part, (0, 0, 0, widest - part.shape[1])) for part in parts]
    return torch.cat(parts)[on_device(np.argsort(np.concatenate(groups)), device)]


def length_groups(lengths: Ints, pass_cost: int) -> list[Ints]:
    """Split a batch into the groups of similar length that are cheapest to run one by one.

    A group costs its padded tokens plus `pass_cost`. Grouping within a batch, and not across
    the epoch, leaves batches random and gradients as they would be without it.
    """
    if lengths.max() * len(lengths) - lengths.sum() <= pass_cost:
        return [np.arange(len(lengths))]
    widths, counts = np.unique(lengths, return_counts=True)
    edges = np.concatenate([[0], counts.cumsum()])
    # cheapest[n] covers the n shortest widths, and its last group starts at width first[n].
    cheapest = np.zeros(len(edges))
    first = np.zeros(len(edges), dtype=np.int64)
    for end, width in enumerate(widths, start=1):
        costs = cheapest[:end] + (edges[end] - edges[:end]) * width + pass_cost
        first[end], cheapest[end] = costs.argmin(), costs.min()
    cuts, end = [], int(first[-1])
    while end:
        cuts.append(edges[end])
        end = int(first[end])
    return np.split(np.argsort(lengths, kind="stable"), cuts[::-1])
