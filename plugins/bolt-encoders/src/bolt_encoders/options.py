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
    """The settings by which a `TextFeatureMethod` reads its texts. Extend it to add your own.

    Args:
        windows: How many pieces of a long text the encoder reads, each as long as its limit.

    Example:
        >>> from bolt_encoders.options import ReadingSettings
        >>> ReadingSettings.parse({"windows": "1"}).windows
        1
    """

    windows: int = setting(
        4,
        "How many pieces of a long text the encoder reads, each as long as its limit.",
        at_least=1,
        at_most=16,
    )


@dataclass(frozen=True)
class TransformerSettings(Settings):
    device: Literal["auto", "cpu", "cuda", "mps"] = setting(
        "auto", "Where the model runs. auto takes a GPU if PyTorch supports one here."
    )
    precision: Literal["auto", "int8", "fp16", "fp32"] = setting(
        "auto",
        "The type of number that the model computes with. auto is fp16 on a GPU. On a CPU, it is "
        "int8 if the model stays accurate in that, and otherwise fp32.",
    )
    token_vectors: Literal["auto", "fp16", "fp32"] = setting(
        "auto",
        "How an int8 model stores its table of token vectors. auto is fp16 if precision is auto "
        "too, and otherwise fp32.",
    )
    max_length: int | None = setting(
        None,
        "The most tokens that are read at once. The default is the model's own limit.",
        at_least=4,
    )
    prompt: str | None = setting(
        None, "Words to put before each text. The default is the model's own prompt."
    )
    revision: str | None = setting(None, "A commit, tag or branch of a Hugging Face model.")
    cache: bool = setting(True, "Whether to keep the texts' vectors on disk for next time.")


@dataclass(frozen=True)
class TfidfSettings(Settings):
    dimensions: int = setting(
        384, "The number of dimensions of the vectors.", at_least=8, at_most=2048
    )
