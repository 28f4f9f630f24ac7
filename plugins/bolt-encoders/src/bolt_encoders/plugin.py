"""What this plugin registers.

The default encoder of BOLT's own methods is `auto`, which goes by the language of your texts. A
model is downloaded from Hugging Face when it is first used. Offline, it must have been used once
before, or be given as a folder. A gated model needs `hf auth login`. Static embedding models, and
models that need code of their own, are not supported.

A transformer's pooling, dense layers, prompt and length limit come from its sentence-transformers
files. A model without those gets the mean of its tokens, or its last token if it is causal. A model
such as E5, whose files name no prompt, needs `--set encoder.prompt='query: '`.

`minilm`, `mpnet`, `multilingual`, `bert` and `tfidf` run without PyTorch. So does any other BERT or
MPNet with a `model.safetensors`, a `tokenizer.json`, mean or `[CLS]` pooling, and no dense layer.
Other models, methods that train a network, and GPUs need the extra `train`.

On a CPU, a transformer runs in ONNX Runtime with 8-bit integers, and its first use takes some
seconds to build the graph. If the vectors of a few trial texts then have a mean cosine under 0.98
with the exact ones, it runs in 32-bit floats instead. A text's vector does not depend on the other
texts in its batch. On a GPU, and for a text of over 1,024 tokens, the model runs in PyTorch.
`OMP_NUM_THREADS` limits the cores that it uses. Each distinct text is encoded once, and its vector
is cached under a hash of the text.

By their model cards, `minilm` and `mpnet` were trained on sources that overlap three benchmark
datasets: Stack Exchange (`stackoverflow`), Yahoo Answers (`yahoo`) and Wikipedia (`dbpedia`). That
training did not use the benchmark's labels, but the papers' BERT had no such start. The card of
`multilingual` does not list its data.
"""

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
        yield _transformer(name, f"It stands for {english} in English, and otherwise multilingual.")
    for alias, model in ALIASES.items():
        if alias != "bert":
            yield _transformer(alias, f"The sentence encoder {model}.", _SBERT)
    yield _transformer(
        "bert", "BERT base, in its English, Chinese or multilingual form to suit the texts.", _BERT
    )
    yield _transformer(
        "OWNER/MODEL",
        "Any Hugging Face transformer, or a folder that holds one.",
        accepts=lambda name: "/" in name or Path(name).is_dir(),
    )
    yield EncoderSpec(
        name="tfidf",
        summary="TF-IDF of character n-grams. It needs no download, and suits short texts in any "
        "language.",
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
        summary="No encoder, for a method that reads the words themselves.",
        target="bolt_encoders.no_encoder:NoEncoder",
    )


@hookimpl
def prepare_texts(texts: Sequence[str]) -> list[str]:
    from bolt_encoders.preparing.preparation import Preparation

    return Preparation.learn(texts)(texts)
