"""Any transformer as an encoder."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bolt_core.arrays import Floats
from bolt_core.caching import cached_stage
from bolt_core.digest import content_key
from bolt_core.encoder import Encoder
from bolt_core.errors import BoltError
from bolt_core.progress import progress
from bolt_core.specs import Choice
from bolt_encoders.embedding_cache import EmbeddingCache
from bolt_encoders.hardware import choose_device, require_torch
from bolt_encoders.options import (
    ALIASES,
    AUTOMATIC,
    BERT_BY_LANGUAGE,
    MULTILINGUAL_BERT,
    TransformerSettings,
)
from bolt_encoders.transformer.batching import in_row_order
from bolt_encoders.transformer.bundle import BundledSource
from bolt_encoders.transformer.onnx_engine import Export, OnnxEngine
from bolt_encoders.transformer.source import ModelSource
from bolt_encoders.transformer.tokenising import TextTokenizer
from bolt_encoders.vectors import unit
from bolt_encoders.versions import source_digest

if TYPE_CHECKING:
    from onnx import ModelProto

    from bolt_encoders.transformer.network import SentenceNetwork
    from bolt_encoders.transformer.torch_engine import TorchEngine

# A chunk is tokenised, batched and cached together, so an interrupted job keeps its work.
_CHUNK_CHARACTERS = {"cpu": 200_000, "mps": 500_000, "cuda": 2_000_000}
_CHARACTERS_THAT_COUNT = 2_000
# A graph's attention holds a score for every pair of tokens, and torch's does not.
_MOST_GRAPH_TOKENS = 1_024
_INNER_SUMMARIES = 4


class TransformerEncoder(Encoder[TransformerSettings]):
    def __init__(self, name: str, settings: TransformerSettings, language: str = "en") -> None:
        if name in AUTOMATIC:
            name = AUTOMATIC[name] if language == "en" else "multilingual"
        super().__init__(name, settings, language)

    @cached_property
    def source(self) -> ModelSource:
        location = ALIASES.get(self.name, self.name)
        if self.name == "bert":
            location = BERT_BY_LANGUAGE.get(self.language, MULTILINGUAL_BERT)
        return ModelSource.find(location, self.settings.revision)

    @cached_property
    def identity(self) -> str:
        """Names the weights in cache keys."""
        return self.source.revision

    @cached_property
    def tokenizer(self) -> TextTokenizer:
        return TextTokenizer(self.source, self.settings.max_length, self.settings.prompt)

    @cached_property
    def device(self) -> str:
        if isinstance(self.source, BundledSource):
            return "cpu"
        if self.settings.precision != "int8":
            return choose_device(self.settings.device)
        if self.settings.device not in ("auto", "cpu"):
            raise BoltError("int8 runs on the CPU only. On a GPU, use fp16 or fp32.")
        return "cpu"

    @cached_property
    def precision(self) -> str:
        if self.device == "cpu":
            return self._export.precision if self._export.is_usable else "fp32"
        return "fp32" if self.settings.precision == "fp32" else "fp16"

    @property
    def token_vectors(self) -> str:
        if self.settings.token_vectors != "auto":
            return self.settings.token_vectors
        return "fp16" if self.settings.precision == "auto" else "fp32"

    def encode(self, texts: Sequence[str]) -> Floats:
        return self._encode(texts, with_inner=False)[0]

    def encode_layers(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        vectors, inner = self._encode(texts, with_inner=True)
        return vectors, inner.view(np.float16)

    def windows(self, text: str, most: int) -> list[str]:
        return self.tokenizer.windows(text, most)

    def pinned(self) -> Choice:
        name = self.source.location if self.source.is_local else self.name
        exact = {"revision": self.source.revision, "precision": self.precision, "device": "auto"}
        exact["token-vectors"] = self.token_vectors
        return Choice(name, {**self.settings.as_dict(), **exact})

    def bundle(self) -> None:
        if self.tokenizer.max_length > _MOST_GRAPH_TOKENS:
            raise BoltError(
                f"{self.name} reads texts of over {_MOST_GRAPH_TOKENS:,} tokens in PyTorch, so it "
                f"cannot be exported. Fit with --set encoder.max-length={_MOST_GRAPH_TOKENS}."
            )
        # A saved model pins its precision, and working that out may prepare a graph.
        self.pinned()
        self.source = BundledSource(**vars(self.source))

    def save(self, folder: Path) -> None:
        super().save(folder)
        if isinstance(self.source, BundledSource):
            self.source.save(folder)

    def load(self, folder: Path) -> None:
        super().load(folder)
        if bundled := BundledSource.open(folder):
            self.source = bundled

    def network(self, **loading: Any) -> "SentenceNetwork":
        """A new copy of the model in torch. `loading` goes to `from_pretrained`."""
        require_torch(self.source.location)
        from bolt_encoders.transformer.network import SentenceNetwork

        return SentenceNetwork(self.source, self.tokenizer.prompt_length(), **loading)

    def graph(self, folder: Path) -> "ModelProto | None":
        """The model as an ONNX graph, if one can be built without torch."""
        from bolt_encoders.transformer.bert_graph import bert_graph

        return bert_graph(self.source, folder, "own", {})

    def torch_engine(self, precision: str = "fp32") -> "TorchEngine":
        network = self.network()
        from bolt_encoders.transformer.torch_engine import TorchEngine

        return TorchEngine(network, self.tokenizer.pad_id, self.device, precision)

    def __getstate__(self) -> dict[str, Any]:
        """Copies and worker processes open their own engines, which cannot be pickled."""
        return {name: value for name, value in vars(self).items() if not name.endswith("_engine")}

    def _encode(self, texts: Sequence[str], with_inner: bool) -> list[Floats]:
        """Each output has a cache of its own, so only those who ask for inner layers store them."""
        if not len(texts):
            return [output[:0] for output in self._encode([""], with_inner)]
        distinct, caches = list(dict.fromkeys(texts)), self._caches[: 1 + with_inner]
        known = [cache.get(distinct) if self.settings.cache else {} for cache in caches]
        if missing := [text for text in distinct if not all(text in rows for rows in known)]:
            with progress(f"Encoding with {self.name}", len(missing)) as advance:
                for chunk in self._chunks(missing):
                    outputs = self._run(self.tokenizer(chunk), with_inner)
                    for cache, rows, output in zip(caches, known, outputs, strict=True):
                        if self.settings.cache:
                            cache.put(chunk, output)
                        rows.update(zip(chunk, output, strict=True))
                    advance(len(chunk))
        return [np.array([rows[text] for text in texts]) for rows in known]

    def _run(self, tokens: list[list[int]], with_inner: bool) -> list[Floats]:
        """Inner summaries come in float16, two to a float32, which is what the cache stores."""
        is_long = np.array([len(ids) > _MOST_GRAPH_TOKENS for ids in tokens])
        groups = [np.flatnonzero(is_long == long).tolist() for long in np.unique(is_long)]
        parts = []
        for rows in groups:
            engine = self._torch_engine if is_long[rows[0]] else self._engine
            parts.append(engine([tokens[row] for row in rows], with_inner))
        outputs = [in_row_order(np.vstack(each), groups) for each in zip(*parts, strict=True)]
        if with_inner:
            summaries = unit(outputs[1].reshape(len(tokens) * _INNER_SUMMARIES, -1))
            outputs[1] = summaries.astype(np.float16).reshape(len(tokens), -1).view(np.float32)
        return outputs

    def _chunks(self, texts: list[str]) -> list[list[str]]:
        # Sorted by length, so that each chunk has few token counts and makes full batches.
        texts = sorted(texts, key=len)
        sizes = np.minimum([len(text) + 1 for text in texts], _CHARACTERS_THAT_COUNT)
        numbers = np.cumsum(sizes) // _CHUNK_CHARACTERS[self.device]
        starts = [0, *(np.flatnonzero(np.diff(numbers)) + 1)]
        return [texts[a:b] for a, b in zip(starts, [*starts[1:], len(texts)], strict=True)]

    @cached_property
    def _caches(self) -> list[EmbeddingCache]:
        options = (self.settings.max_length, self.settings.prompt, self.device, self.precision)
        key = (self.identity, options, self.token_vectors, source_digest(type(self)))
        return [EmbeddingCache(content_key(key, output)) for output in ("vectors", "inner")]

    @cached_property
    def _engine(self) -> "OnnxEngine | TorchEngine":
        if self.device == "cpu" and self._export.is_usable:
            return OnnxEngine(self._export.folder)
        return self._torch_engine

    @cached_property
    def _torch_engine(self) -> "TorchEngine":
        return self.torch_engine(self.precision)

    @cached_property
    def _export(self) -> Export:
        # A CPU has no fast fp16, and fp32 is the closest to it.
        wanted = "fp32" if self.settings.precision in ("fp16", "fp32") else "int8"
        export = self._export_as(wanted)
        if wanted == "int8" and self.settings.precision == "auto" and not export.is_faithful:
            return self._export_as("fp32")
        return export

    def _export_as(self, precision: str) -> Export:
        def build(folder: Path) -> None:
            from bolt_encoders.transformer.export import export

            export(self, precision, folder)

        graph = content_key(self.identity, self.settings.prompt, precision, self.token_vectors)
        key = content_key(graph, source_digest(type(self)))
        folder = self.source.stage(f"graph-{graph}", lambda: cached_stage("onnx", key, build))
        return Export.open(folder, precision)
