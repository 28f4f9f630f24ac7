"""What the word-level methods share."""

from collections.abc import Sequence
from typing import ClassVar

from bolt_core import BoltError, TrainingSet
from bolt_encoders.training.options import WordSettings
from bolt_encoders.training.supervised import Examples
from bolt_encoders.training.token_vectors import FrozenTransformer, TokenVectors, WordTable
from bolt_encoders.training.tokens import Tokens
from bolt_encoders.training.tuned import TorchEncoder, Tuning
from bolt_encoders.training.vocabulary import Vocabulary, frequent_words
from bolt_encoders.training.word_vectors import WordEncoder
from bolt_ostc.published.network_method import N, NetworkMethod, S, Shape

_RANDOM_WIDTH = 300


class WordMethod(NetworkMethod[S, N]):
    """A method whose `network` reads word vectors, or a transformer's frozen token vectors."""

    max_length: ClassVar[int]
    least_word_count: ClassVar[int] = 1
    most_words: ClassVar[int | None] = 10_000

    vocabulary_: Vocabulary | None
    embed: TokenVectors

    def start_words(self, data: TrainingSet, *, random: bool = False) -> tuple[Examples, Examples]:
        """Start the network, and return its train and dev rows."""
        if isinstance(self.encoder, WordEncoder):
            self._start_table(self.encoder, data.train.texts, random)
        else:
            self.vocabulary_ = None
            self._start_transformer()
        self.start_network(Shape(self.embed.width, data.n_known))
        return (
            Examples(self.embed.prepare(data.train.texts), data.train.labels),
            Examples(self.embed.prepare(data.dev.texts), data.dev.labels),
        )

    def inputs(self, texts: Sequence[str]) -> Tokens:
        return self.embed.tokenise(texts)

    def restore_inputs(self) -> None:
        if self.vocabulary_ is None:
            self._start_transformer()
        else:
            self.embed = WordTable(self.vocabulary_, self.shape_.width, self.max_length)

    def _start_table(self, encoder: WordEncoder, texts: Sequence[str], random: bool) -> None:
        words = frequent_words(texts, self.least_word_count, self.most_words)
        self.vocabulary_ = Vocabulary.of(words)
        is_named = encoder.settings.file or encoder.settings.model != WordSettings.model
        if random and not is_named:
            self.embed = WordTable(self.vocabulary_, _RANDOM_WIDTH, self.max_length)
            self.details["word-vectors"] = "random"
            return
        vectors, width = encoder.lookup(words)
        if not vectors:
            raise BoltError(f"No frequent word of the training texts is in {encoder.origin}.")
        self.embed = table = WordTable(self.vocabulary_, width, self.max_length)
        table.start_from(vectors)
        self.details["word-vectors"] = f"{encoder.origin} ({len(vectors)} of {len(words)} words)"

    def _start_transformer(self) -> None:
        frozen = TorchEncoder(self.encoder, Tuning("mean"), self.max_length, precision="fp32")
        self.encoder, self.embed = frozen, FrozenTransformer(frozen)
        self.details["word-vectors"] = f"the last layer of {frozen.source.location}"
