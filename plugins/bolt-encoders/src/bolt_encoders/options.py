"""Encoder names and settings. Light, so that listing encoders imports no model library."""

from dataclasses import dataclass
from typing import Literal

from bolt_core import Settings, setting

ALIASES = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "mpnet": "sentence-transformers/all-mpnet-base-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "bert": "google-bert/bert-base-uncased",
}
#: What each of these names stands for in English. In other languages it is `multilingual`.
AUTOMATIC = {"auto": "minilm", "auto-large": "mpnet"}
ENGLISH_ONLY = {"minilm", "mpnet", ALIASES["minilm"], ALIASES["mpnet"], ALIASES["bert"]}
BERT_BY_LANGUAGE = {"en": ALIASES["bert"], "zh": "google-bert/bert-base-chinese"}
MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"


@dataclass(frozen=True)
class ReadingSettings(Settings):
    """The settings by which a method that works on `Features` reads its texts."""

    windows: int = setting(
        4, "How many of the encoder's windows to read of a long text.", at_least=1, at_most=16
    )


@dataclass(frozen=True)
class TransformerSettings(Settings):
    device: Literal["auto", "cpu", "cuda", "mps"] = setting("auto", "auto takes a GPU if it can.")
    precision: Literal["auto", "int8", "fp16", "fp32"] = setting(
        "auto", "auto is fp16 on a GPU; on a CPU, int8 if the model tolerates it, else fp32."
    )
    token_vectors: Literal["auto", "fp16", "fp32"] = setting(
        "auto", "How an int8 graph stores them. auto is fp16 if precision is auto, else fp32."
    )
    max_length: int | None = setting(None, "Tokens kept; by default the model's own.", at_least=4)
    prompt: str | None = setting(None, "Put before each text; by default the model's own.")
    revision: str | None = setting(None, "A commit, tag or branch of a Hugging Face model.")
    cache: bool = setting(True, "Keep embeddings on disk for next time.")


@dataclass(frozen=True)
class TfidfSettings(Settings):
    dimensions: int = setting(384, "Width of the vectors.", at_least=8, at_most=2048)
