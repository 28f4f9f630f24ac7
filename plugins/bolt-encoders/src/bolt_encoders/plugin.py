"""What this plugin registers."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from bolt_core import EncoderSpec, hookimpl
from bolt_encoders.options import ALIASES, AUTOMATIC, TfidfSettings, TransformerSettings
from bolt_encoders.training.options import WordSettings

_SBERT = "Reimers and Gurevych, EMNLP 2019, Sentence-BERT"
_BERT = "Devlin, Chang, Lee and Toutanova, NAACL 2019, BERT"


def _transformer(
    name: str, summary: str, citation: str = "", accepts: Callable[[str], bool] | None = None
) -> EncoderSpec:
    return EncoderSpec(
        name=name,
        summary=summary,
        citation=citation,
        target="bolt_encoders.transformer.encoder:TransformerEncoder",
        settings=TransformerSettings,
        accepts=accepts,
    )


@hookimpl
def register_encoders() -> Iterator[EncoderSpec]:
    for name, english in AUTOMATIC.items():
        yield _transformer(name, f"{english} for English, multilingual otherwise.")
    for alias, model in ALIASES.items():
        if alias != "bert":
            yield _transformer(alias, model, _SBERT)
    yield _transformer(
        "bert", "BERT base: English, Chinese or multilingual, as the text is.", _BERT
    )
    yield _transformer(
        "OWNER/MODEL",
        "Any Hugging Face transformer, or a folder that holds one.",
        accepts=lambda name: "/" in name or Path(name).is_dir(),
    )
    yield EncoderSpec(
        name="tfidf",
        summary="Character n-grams, reduced by SVD. Any language, no download.",
        target="bolt_encoders.tfidf:TfidfEncoder",
        settings=TfidfSettings,
    )
    yield EncoderSpec(
        name="words",
        summary="Word vectors, from a file or from a transformer's input embeddings.",
        target="bolt_encoders.training.word_vectors:WordEncoder",
        settings=WordSettings,
    )
    yield EncoderSpec(
        name="none",
        summary="For a method that reads the words themselves.",
        target="bolt_encoders.no_encoder:NoEncoder",
    )


@hookimpl
def prepare_texts(texts: Sequence[str]) -> list[str]:
    from bolt_encoders.preparing.preparation import Preparation

    return Preparation.learn(texts)(texts)
