"""Pre-trained word vectors, from a user's file or from a transformer's input embeddings.

The methods `doc`, `deepunk` and `scl` read a text word by word, with the encoder `words`. By
default, a word's vector is the mean of BERT's input embeddings for its pieces, although `doc`
starts from random vectors. With a transformer such as `-e minilm`, they read its frozen last layer,
token by token. A saved model keeps hashes of its vocabulary and not the words, and does not need a
file of word vectors again.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from bolt_core.arrays import Floats
from bolt_core.encoder import Encoder
from bolt_core.errors import BoltError
from bolt_core.specs import Choice
from bolt_encoders.hardware import choose_device, require_torch
from bolt_encoders.options import TransformerSettings
from bolt_encoders.training.options import WordSettings
from bolt_encoders.training.vocabulary import words_of
from bolt_encoders.transformer.encoder import TransformerEncoder

# Word-level methods set their rates and perturbations for vectors several units long, as
# GloVe's are. A transformer's input embeddings are much shorter.
_USUAL_LENGTH = 6.0


class WordEncoder(Encoder[WordSettings]):
    """Encodes a text as the mean of its words. Word-level networks use `lookup` instead."""

    @cached_property
    def device(self) -> str:
        return choose_device(self.settings.device)

    @property
    def origin(self) -> str:
        if self.settings.file is not None:
            return f"the file {Path(self.settings.file).name}"
        return f"the input embeddings of {self._model.source.location}"

    def lookup(self, words: Collection[str]) -> tuple[dict[str, Floats], int]:
        """The vectors of those words that have one, and their width."""
        if self.settings.file is not None:
            return read_vectors(Path(self.settings.file).expanduser(), words)
        split = self._model.tokenizer.backend.encode
        pieces = {word: split(_valid(word), add_special_tokens=False).ids for word in words}
        table = self._input_embeddings
        found = {word: table[ids].mean(axis=0) for word, ids in pieces.items() if ids}
        return found, table.shape[1]

    def encode(self, texts: Sequence[str]) -> Floats:
        rows = [words_of(text) for text in texts]
        vectors, width = self.lookup(set().union(*rows))
        means = np.zeros((len(rows), width), dtype=np.float32)
        for mean, row in zip(means, rows, strict=True):
            if found := [vectors[word] for word in row if word in vectors]:
                mean[:] = np.mean(found, axis=0)
        return means

    def pinned(self) -> Choice:
        settings = replace(self.settings, device="auto")
        if "_model" in vars(self):
            settings = replace(settings, revision=self._model.source.revision)
        return Choice(self.name, settings.as_dict())

    @cached_property
    def _model(self) -> TransformerEncoder:
        settings = TransformerSettings(revision=self.settings.revision)
        return TransformerEncoder(self.settings.model, settings, self.language)

    @cached_property
    def _input_embeddings(self) -> Floats:
        require_torch("The words encoder without a file")
        from bolt_encoders.transformer.network import load_backbone

        table = load_backbone(self._model.source).get_input_embeddings().weight.detach().numpy()
        centred: Floats = table - table.mean(axis=0)
        centred *= _USUAL_LENGTH / np.linalg.norm(centred, axis=1).mean()
        return centred


def read_vectors(path: Path, words: Collection[str]) -> tuple[dict[str, Floats], int]:
    """Read lines of a word and its numbers, keeping only `words`."""
    if not path.is_file():
        raise BoltError(f"The word vectors {path} are not a file.")
    wanted, width, number = set(words), 0, 1
    found: dict[str, Floats] = {}
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as lines:
            for number, line in enumerate(lines, start=1):
                word, _, values = line.rstrip().partition(" ")
                is_header = number == 1 and word.isdigit() and values.isdigit()
                if is_header or not word or (width and (word not in wanted or word in found)):
                    continue
                vector = np.array(values.split(" "), dtype=np.float32)
                width = width or len(vector)
                if len(vector) != width or not np.isfinite(vector).all():
                    raise ValueError
                if word in wanted:
                    found[word] = vector
        if not width:
            raise ValueError
    except ValueError:
        raise BoltError(
            f"Line {number} of {path} is not a word followed by {width or 'some'} numbers. "
            "Give word vectors as text, in GloVe or word2vec format."
        ) from None
    return found, width


def _valid(word: str) -> str:
    # A lone surrogate, which JSON can hold, is refused by the tokenizer.
    return word.encode(errors="replace").decode()
