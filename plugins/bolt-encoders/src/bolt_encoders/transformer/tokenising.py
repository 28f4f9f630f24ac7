"""Texts to token ids, without importing transformers after the first time."""

import json
from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer

from bolt_core.caching import cached_stage
from bolt_core.digest import content_key
from bolt_core.errors import BoltError
from bolt_encoders.transformer.recipe import read_recipe
from bolt_encoders.transformer.source import ModelSource, hub_errors
from bolt_encoders.versions import stage_version

# Enough characters for a token, nearly always; the rare text that needs more is read again.
_CHARACTERS_A_TOKEN = 6
_USUAL_MAX_LENGTH = 512


class TextTokenizer:
    """Adds the prompt and special tokens, and cuts to the length limit. It never pads."""

    def __init__(
        self, source: ModelSource, max_length: int | None = None, prompt: str | None = None
    ) -> None:
        key = content_key(source.revision, stage_version("transformers"))
        folder = cached_stage("tokenizers", key, lambda folder: _prepare(source, folder))
        facts = json.loads((folder / "facts.json").read_bytes())
        if max_length is not None and max_length > facts["positions"]:
            raise BoltError(
                f"{source.location} reads at most {facts['positions']} tokens, not {max_length}."
            )
        self.max_length: int = max_length or facts["max_length"]
        self.prompt: str = facts["prompt"] if prompt is None else prompt
        self.pad_id: int = facts["pad_id"]
        self._lower_case: bool = facts["lower_case"]
        self.backend = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.backend.no_padding()
        self.backend.enable_truncation(self.max_length)

    def __call__(self, texts: Sequence[str]) -> list[list[int]]:
        enough = self.max_length * _CHARACTERS_A_TOKEN
        tokens = self._encode([text[:enough] for text in texts])
        for row, text in enumerate(texts):
            if len(text) > enough and len(tokens[row]) < self.max_length:
                tokens[row] = self._encode([text])[0]
        return tokens

    def prompt_length(self) -> int:
        """How many leading tokens belong to the prompt, an opening special token included."""
        if not self.prompt:
            return 0
        is_special = self.backend.encode(self.prompt).special_tokens_mask
        return len(is_special) - int(is_special[-1])

    def _encode(self, texts: list[str]) -> list[list[int]]:
        # A lone surrogate, which JSON can hold, is refused by the tokenizer.
        texts = [(self.prompt + text).encode(errors="replace").decode() for text in texts]
        if self._lower_case:
            texts = [text.lower() for text in texts]
        return [found.ids or [self.pad_id] for found in self.backend.encode_batch_fast(texts)]


def _prepare(source: ModelSource, folder: Path) -> None:
    from transformers import AutoConfig, AutoTokenizer

    with hub_errors(source.location):
        tokenizer = AutoTokenizer.from_pretrained(source.location, **source.loading_options)
        config = AutoConfig.from_pretrained(source.location, **source.loading_options)
        tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    recipe = read_recipe(source)
    positions = getattr(config, "max_position_embeddings", _USUAL_MAX_LENGTH)
    # RoBERTa and its kin declare 514 positions, of which the first two are not for tokens.
    positions -= 2 if positions % 64 == 2 else 0
    facts = {
        "positions": positions,
        "max_length": min(recipe.max_length or tokenizer.model_max_length, positions),
        "prompt": recipe.prompt,
        "lower_case": recipe.lower_case,
        "pad_id": tokenizer.pad_token_id or 0,
    }
    (folder / "facts.json").write_text(json.dumps(facts))
