"""Groups tokenised texts into batches of similar length."""

from collections.abc import Sequence
from itertools import chain, groupby

import numpy as np

from bolt_core.arrays import Flags, Floats, Ints


def length_batches(lengths: Sequence[int], token_budget: int, *, padded: bool) -> list[list[int]]:
    """Row numbers by batch, longest first. Without `padded`, a batch holds one length only."""
    batches: list[list[int]] = []
    width = 0
    for row in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        fits = batches and (len(batches[-1]) + 1) * width <= token_budget
        if fits and (padded or lengths[row] == width):
            batches[-1].append(row)
        else:
            batches.append([row])
            width = lengths[row]
    return batches


def packed_batches(lengths: Sequence[int], token_budget: int) -> list[list[int]]:
    """Row numbers by batch, longest first, for texts that are laid end to end."""
    batches: list[list[int]] = []
    room = -1
    for row in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        if lengths[row] > room:
            batches.append([])
            room = token_budget
        batches[-1].append(row)
        room -= lengths[row]
    return batches


def pack(tokens: Sequence[Sequence[int]]) -> tuple[Ints, list[Ints]]:
    """Ids end to end, and for each run of texts of one length, their (text, token) places."""
    groups: list[Ints] = []
    end = 0
    for length, run in groupby(map(len, tokens)):
        start, end = end, end + sum(run)
        groups.append(np.arange(start, end, dtype=np.int64).reshape(-1, length))
    return np.fromiter(chain.from_iterable(tokens), dtype=np.int64), groups


def pad(tokens: Sequence[Sequence[int]], pad_id: int) -> tuple[Ints, Flags]:
    """Ids padded on the right, and the mask of real tokens."""
    lengths = np.array([len(row) for row in tokens])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(mask.shape, pad_id, dtype=np.int64)
    ids[mask] = np.fromiter(chain.from_iterable(tokens), dtype=np.int64)
    return ids, mask


def in_row_order(stacked: Floats, batches: list[list[int]]) -> Floats:
    """Put the stacked outputs of `batches` back in the order of the rows."""
    return stacked[np.argsort(np.concatenate(batches))]
