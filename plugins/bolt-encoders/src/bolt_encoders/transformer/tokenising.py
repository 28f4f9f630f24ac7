"""Turns texts into token ids."""

import json
from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer
from tokenizers.normalizers import BertNormalizer

from bolt_core.caching import cached_stage
from bolt_core.digest import content_key
from bolt_core.errors import BoltError
from bolt_encoders.hardware import has_torch, require_torch
from bolt_encoders.transformer.recipe import is_plain_bert, read_recipe
from bolt_encoders.transformer.source import ModelSource, hub_errors
from bolt_encoders.versions import library_versions, source_digest

# Enough characters for a token, nearly always; the rare text that needs more is read again.
_CHARACTERS_A_TOKEN = 6
# Characters to read past a window's end, since cutting a word changes its tokens.
_MARGIN = 32
_USUAL_MAX_LENGTH = 512
_NORMALISING = {"do_lower_case": "lowercase", "strip_accents": "strip_accents"}
# These families number their tokens from 2, so they read two fewer than they have positions.
_TWO_SPARE_POSITIONS = {
    *("camembert", "data2vec-text", "esm", "ibert", "lilt", "longformer", "luke", "markuplm"),
    *("mpnet", "roberta", "roberta-prelayernorm", "xlm-roberta", "xlm-roberta-xl", "xmod"),
}


class TextTokenizer:
    """Adds the prompt and special tokens, and cuts to the length limit. It never pads."""

    def __init__(
        self, source: ModelSource, max_length: int | None = None, prompt: str | None = None
    ) -> None:
        folder = source.stage("tokenizer", lambda: _cached(source))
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

    def windows(self, text: str, most: int) -> list[str]:
        """Up to `most` parts that fit the length limit, and then the rest as one part."""
        parts: list[str] = []
        while len(parts) < most and (end := self._window_end(text)) > 0 and text[end:].strip():
            parts.append(text[:end])
            text = text[end:].lstrip()
        return [*parts, text]

    def prompt_length(self) -> int:
        """How many leading tokens belong to the prompt, an opening special token included."""
        if not self.prompt:
            return 0
        is_special = self.backend.encode(self.prompt).special_tokens_mask
        return len(is_special) - int(is_special[-1])

    def _window_end(self, text: str) -> int:
        """How many characters of `text` the model reads. A text that surely fits gives 0."""
        enough = self.max_length * _CHARACTERS_A_TOKEN
        # No token is shorter than a byte, so most short texts need no look.
        if len(self._readable(text[:enough]).encode()) <= self.max_length - 3:
            return 0
        # The first try counts bytes, since a Chinese token has far fewer characters.
        likely = text[:enough].encode(errors="replace")[:enough].decode(errors="ignore")
        for length in (len(likely), 2 * enough):
            offsets = self.backend.encode(self._readable(text[:length])).offsets
            end = max((end for _, end in offsets), default=0) - len(self.prompt)
            if length >= len(text) or (len(offsets) == self.max_length and end + _MARGIN <= length):
                break
        return end

    def _encode(self, texts: list[str]) -> list[list[int]]:
        encodings = self.backend.encode_batch_fast([*map(self._readable, texts)])
        return [found.ids or [self.pad_id] for found in encodings]

    def _readable(self, text: str) -> str:
        # A lone surrogate, which JSON can hold, is refused by the tokenizer.
        text = (self.prompt + text).encode(errors="replace").decode()
        return text.lower() if self._lower_case else text


def _cached(source: ModelSource) -> Path:
    is_plain = is_plain_bert(source.read_json("config.json"))
    reader = library_versions("tokenizers" if is_plain or not has_torch() else "transformers")
    key = content_key(source.revision, source_digest(TextTokenizer), reader)
    return cached_stage("tokenizers", key, lambda folder: _prepare(source, folder))


def _prepare(source: ModelSource, folder: Path) -> None:
    recipe, config = read_recipe(source), source.read_json("config.json")
    positions = config.get("max_position_embeddings", _USUAL_MAX_LENGTH)
    with hub_errors(source.location):
        if is_plain_bert(config) and (file := source.file("tokenizer.json")):
            backend = Tokenizer.from_file(str(file))
            options = source.read_json("tokenizer_config.json")
            longest, pad_id = options.get("model_max_length"), config.get("pad_token_id")
            # Where the two files disagree, transformers follows the options.
            if isinstance(backend.normalizer, BertNormalizer):
                for option in options.keys() & _NORMALISING:
                    setattr(backend.normalizer, _NORMALISING[option], options[option])
        else:
            require_torch(source.location)
            from transformers import AutoConfig, AutoTokenizer

            parsed = AutoConfig.from_pretrained(source.location, **source.loading_options)
            positions = getattr(parsed, "max_position_embeddings", positions)
            tokenizer = AutoTokenizer.from_pretrained(source.location, **source.loading_options)
            backend = tokenizer.backend_tokenizer
            longest, pad_id = tokenizer.model_max_length, tokenizer.pad_token_id
    backend.save(str(folder / "tokenizer.json"))
    positions -= 2 if config.get("model_type") in _TWO_SPARE_POSITIONS else 0
    facts = {
        "positions": positions,
        "max_length": min(recipe.max_length or longest or positions, positions),
        "prompt": recipe.prompt,
        "lower_case": recipe.lower_case,
        "pad_id": pad_id or 0,
    }
    (folder / "facts.json").write_text(json.dumps(facts))
