"""A transformer under training."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Literal, Self

import numpy as np
import torch
from torch import Tensor, nn

from bolt_core.progress import progress
from bolt_encoders.training.dropout import use_quick_dropout
from bolt_encoders.training.frozen_layers import FrozenLayers, blocks_of
from bolt_encoders.training.inference import token_batches
from bolt_encoders.training.packing import Packing, can_pack
from bolt_encoders.training.tensors import as_weights, half_precision, mixed_precision, on_device
from bolt_encoders.training.tokens import Tokens, by_length
from bolt_encoders.training.tuned import TunedEncoder

_MOST_FROZEN_BYTES = 2 * 10**9
_PROBE = "How do I reset the password for my account?"

#: Takes padded token ids and their mask.
Forward = Callable[[Tensor, Tensor], Tensor]


class TrainableTransformer(nn.Module):
    """A transformer as a torch module, which turns tokens into one vector for each text.

    Args:
        encoder: The `TunedEncoder` whose weights and readout it starts from.
        trains: A number of top blocks, or "blocks" for every block, or "all" for everything that
            the encoder leaves unfrozen. Blocks below the trained ones run without dropout.
    """

    def __init__(
        self, encoder: TunedEncoder, trains: int | Literal["blocks", "all"] = "all"
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.device = encoder.device
        self.network = encoder.network().to(self.device)
        use_quick_dropout(self.network)
        self.half_type = half_precision(encoder)
        self._packs = can_pack(self.network.backbone.config)
        blocks = blocks_of(self.network.backbone)
        self.depth: int = getattr(self.network.backbone.config, "num_hidden_layers", len(blocks))
        lowest = max(len(blocks) - trains, 0) if isinstance(trains, int) else 0
        if trains != "all":
            self.network.requires_grad_(False)
            for block in blocks[lowest:]:
                block.requires_grad_(True)
        self._frozen = FrozenLayers(blocks[:lowest])
        self.eval()
        probe = self.tokenise([_PROBE])
        with torch.no_grad():
            if self.half_type == torch.float16 and not self(probe).isfinite().all():
                # Models that were trained in bf16 reach values beyond the range of fp16.
                self.half_type = None
            vectors = self(probe)
            self.width: int = vectors.shape[1]
            self._frozen_width = self._replayable_width(probe, vectors) if lowest else 0

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if mode and self._frozen.blocks:
            self.network.backbone.eval()
            for block in blocks_of(self.network.backbone)[len(self._frozen.blocks) :]:
                block.train()
        return self

    def tokenise(self, texts: Sequence[str]) -> Tokens:
        return Tokens.of(self.encoder.tokenizer(texts))

    def prepare(self, texts: Sequence[str]) -> Tokens:
        """Tokenise `texts` that are read every epoch, and run the frozen blocks on them once."""
        tokens = self.tokenise(texts)
        self.eval()
        if not self._frozen_width:
            return tokens
        with progress("Running the frozen layers", len(tokens)) as advance:
            return self.with_frozen(tokens, advance)

    @torch.no_grad()
    def with_frozen(self, tokens: Tokens, advance: Callable[[int], object] | None = None) -> Tokens:
        """Return the `tokens` with the frozen blocks' outputs, if those can be kept and replayed.

        `advance` is called with the progress.
        """
        width = self._frozen_width
        if not 0 < 4 * width * len(tokens.ids) <= _MOST_FROZEN_BYTES:
            return tokens
        states = torch.empty(len(tokens.ids), width, device=self.device)
        for rows in token_batches(tokens, self.device):
            positions, mask = tokens[rows].grid()
            states[on_device(positions[mask], self.device)] = self._record(tokens[rows])
            if advance:
                advance(len(rows))
        return replace(tokens, frozen=states)

    def forward(self, batch: Tokens) -> Tensor:
        return self._without_padding(self.network, batch)

    def token_vectors(self, batch: Tokens) -> Tensor:
        """Return the last layer for a `batch`, as (text, token, width), padded on the right."""
        backbone = self.network.backbone
        return self._without_padding(
            lambda ids, mask: backbone(input_ids=ids, attention_mask=mask)[0], batch
        )

    def tuned(self) -> TunedEncoder:
        """Return an encoder with the weights as they now are."""
        # A model published without its pooler gets a random one at each load.
        keeps_pooler = self.network.readout == "pooler"
        changed = {
            name: parameter
            for name, parameter in self.network.named_parameters()
            if (keeps_pooler if ".pooler." in name else parameter.requires_grad)
        }
        return self.encoder.with_weights(as_weights(changed))

    def _without_padding(self, forward: Forward, batch: Tokens) -> Tensor:
        if self._packs:
            return self._run(forward, batch)
        return by_length(lambda group: self._run(forward, group), batch, self.device)

    def _run(self, forward: Forward, batch: Tokens) -> Tensor:
        positions, mask = batch.grid()
        ids = np.where(mask, batch.ids[positions], self.encoder.tokenizer.pad_id)
        with ExitStack() as changes:
            if self._packs:
                packing = Packing(batch.lengths)
                changes.enter_context(packing.applied_to(self.network.backbone))
                positions = positions.take(packing.sources)
            if batch.frozen is not None:
                states = batch.frozen[on_device(positions, self.device)]
                changes.enter_context(self._frozen.replaced_by(states))
            changes.enter_context(mixed_precision(self.device, self.half_type))
            output = forward(on_device(ids, self.device), on_device(mask, self.device).long())
        return output.float()

    def _record(self, batch: Tokens) -> Tensor:
        """What leaves the frozen blocks, one row a real token."""
        states = self._frozen.record(lambda: self._run(self.network, batch))
        mask = batch.grid()[1]
        real = Packing(batch.lengths).slots[mask] if self._packs else np.flatnonzero(mask)
        return states.flatten(0, 1)[on_device(real, self.device)].float()

    def _replayable_width(self, probe: Tokens, expected: Tensor) -> int:
        """0 where blocks hand on more than their states, as T5's do, or every layer is read."""
        try:
            states = self._record(probe)
            replayed = self(replace(probe, frozen=states))
        except (RuntimeError, IndexError, TypeError, ValueError):
            return 0
        is_faithful = torch.allclose(replayed, expected, atol=1e-2 if self.half_type else 1e-5)
        return states.shape[1] if is_faithful else 0
