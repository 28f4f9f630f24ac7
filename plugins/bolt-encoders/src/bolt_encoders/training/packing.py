"""Lays a batch's texts end to end, several to a row, so that a transformer reads no padding."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import ceil
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bolt_core.arrays import Ints
from bolt_encoders.training.tensors import on_device

# Architectures in which tokens meet only through attention, under a mask that the caller can give.
_COUNT_FROM_ZERO = {"bert", "llama", "qwen2", "qwen3"}
_COUNT_FROM_PADDING = {"mpnet", "roberta", "xlm-roberta"}
_CAUSAL = {"llama", "qwen2", "qwen3"}
# Shorter rows hold too few texts to be filled exactly.
_SHORTEST_ROW = 32


def can_pack(config: Any) -> bool:
    is_known = config.model_type in _COUNT_FROM_ZERO | _COUNT_FROM_PADDING
    # A mask of our own would override these.
    return is_known and not any(getattr(config, o, None) for o in ("sliding_window", "is_decoder"))


class Packing:
    """Where each token goes. Attention is masked so that a text's vectors are as if it were alone.

    `slots` is (text, token): a token's flat place in the packed grid. `sources` is the packed
    grid: a place's flat index into (text, token).
    """

    def __init__(self, lengths: Ints) -> None:
        rows, starts = _balanced_rows(lengths)
        shape = (rows.max() + 1, (starts + lengths).max())
        steps = np.arange(lengths.max())
        is_real = steps < lengths[:, None]
        self.slots: Ints = (rows * shape[1] + starts)[:, None] + steps * is_real
        self.sources: Ints = np.zeros(shape, dtype=np.int64)
        self.sources.flat[self.slots[is_real]] = np.flatnonzero(is_real)
        self._owners, self._steps = np.divmod(self.sources, len(steps))
        is_filled = np.zeros(shape, dtype=bool)
        is_filled.flat[self.slots] = True
        self._owners[~is_filled] = -1

    @contextmanager
    def applied_to(self, backbone: Any) -> Iterator[None]:
        """Inside, the backbone takes and gives padded batches as usual, but computes packed."""
        with (
            backbone.register_forward_pre_hook(self._pack, with_kwargs=True),
            backbone.register_forward_hook(self._unpack),
        ):
            yield

    def _pack(self, backbone: Any, arguments: Any, options: dict[str, Any]) -> Any:
        ids, config = options["input_ids"], backbone.config
        sources, owners, steps = (
            on_device(each, ids.device) for each in (self.sources, self._owners, self._steps)
        )
        is_hidden = owners[:, :, None] != owners[:, None, :]
        if config.model_type in _CAUSAL:
            is_hidden |= steps[:, :, None] < steps[:, None, :]
        mask = torch.zeros_like(is_hidden, dtype=backbone.dtype).masked_fill_(is_hidden, -torch.inf)
        first = config.pad_token_id + 1 if config.model_type in _COUNT_FROM_PADDING else 0
        packed = {
            "input_ids": ids.flatten()[sources],
            "attention_mask": mask[:, None],
            "position_ids": steps + first,
        }
        return arguments, options | packed

    def _unpack(self, backbone: Any, _: Any, output: Any) -> Any:
        slots = on_device(self.slots.ravel(), output.last_hidden_state.device)

        def padded(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, slots).view(*self.slots.shape, -1)

        output.last_hidden_state = padded(output.last_hidden_state)
        if output.hidden_states is not None:
            output.hidden_states = tuple(map(padded, output.hidden_states))
        if output.get("pooler_output") is not None:
            output.pooler_output = backbone.pooler(output.last_hidden_state)
        return output


def _balanced_rows(lengths: Ints) -> tuple[Ints, Ints]:
    """Each text's row, and its start there. A row takes its even share of the tokens left.

    Rows are kept short, since attention costs the square of their length.
    """
    sizes, left = lengths.tolist(), int(lengths.sum())
    waiting = np.argsort(-lengths, kind="stable").tolist()
    rows, starts = np.empty_like(lengths), np.empty_like(lengths)
    count, row = max(1, left // max(*sizes, _SHORTEST_ROW)), 0
    while waiting:
        longest, start = waiting.pop(0), 0
        room = max(0, ceil(left / (count - row)) - sizes[longest])
        others = [waiting.pop(place) for place in _best_fill((sizes[t] for t in waiting), room)]
        for text in (longest, *others):
            rows[text], starts[text] = row, start
            start += sizes[text]
        left, row = left - start, row + 1
    return rows, starts


def _best_fill(sizes: Iterable[int], room: int) -> list[int]:
    """The places, last first, of the sizes whose sum comes closest to `room` from below."""
    # Bit s of sums[n] is set if some of the first n sizes add up to s.
    sums, seen = [1], []
    for size in sizes:
        if sums[-1] >> room:
            break
        sums.append((sums[-1] | sums[-1] << size) & ((2 << room) - 1))
        seen.append(size)
    total, places = sums[-1].bit_length() - 1, []
    for place in reversed(range(len(seen))):
        if not sums[place] >> total & 1:
            places.append(place)
            total -= seen[place]
    return places
