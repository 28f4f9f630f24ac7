"""The contract of an encoder: texts to vectors."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from bolt_core import state
from bolt_core.arrays import Floats
from bolt_core.errors import BoltError
from bolt_core.settings import Settings
from bolt_core.specs import Choice

S = TypeVar("S", bound=Settings)


def refuse_one_string(owner: type, *names: str) -> None:
    """Guard those of a class's own methods that take texts, to which a string is many texts."""

    def guarded(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def call(*arguments: Any, **options: Any) -> Any:
            if any(isinstance(each, str) for each in (*arguments[1:2], options.get("texts"))):
                name = function.__name__
                raise BoltError(f"{name} takes a list of texts. For one text, call {name}([text]).")
            return function(*arguments, **options)

        return call

    for name in vars(owner).keys() & names:
        setattr(owner, name, guarded(vars(owner)[name]))


class Encoder(ABC, Generic[S]):
    """The base class of encoders, which turn texts into vectors.

    A subclass must define `encode`. Making an encoder should be cheap, so load any model when it is
    first used. Attributes that are annotated on the class and end in `_` are saved with a model.

    Args:
        name: The name by which the user chose it.
        settings: An instance of the `Settings` class in `Encoder[...]`.
        language: The texts' ISO 639-1 code, or "mul" for several languages.

    Example:
        >>> import numpy as np
        >>> from bolt_core import Encoder, Settings
        >>> class Lengths(Encoder[Settings]):
        ...     def encode(self, texts):
        ...         return np.array([[len(text)] for text in texts], dtype=np.float32)
        >>> Lengths("lengths", Settings()).encode(["Hello"]).tolist()
        [[5.0]]
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        refuse_one_string(cls, "fit", "encode", "encode_layers")

    def __init__(self, name: str, settings: S, language: str = "en") -> None:
        self.name = name
        self.settings = settings
        self.language = language

    def fit(self, texts: Sequence[str]) -> None:
        """Learn from the training `texts`. A pre-trained encoder has nothing to learn."""

    @property
    def learns(self) -> bool:
        """Whether its vectors depend on the training texts, which overriding `fit` declares."""
        return type(self).fit is not Encoder.fit

    @abstractmethod
    def encode(self, texts: Sequence[str]) -> Floats:
        """Return a float32 array with a row for each of the `texts`, made from that text alone."""

    def encode_layers(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """Return what `encode` gives for `texts`, and summaries of the model's inner layers.

        The summaries say more about a text's form than its topic. A transformer of L layers joins
        four vectors of length 1: the mean of tokens 1 and 2 in layer L/2, and token 0 in layers L/2
        - 1, L/2 and L/2 + 1. Layer 0 is the embeddings. They are in half precision. For other
        encoders, the summaries have no columns.
        """
        return self.encode(texts), np.zeros((len(texts), 0), dtype=np.float32)

    def windows(self, text: str, most: int) -> list[str]:
        """Cut `text` into parts that `encode` reads whole.

        After the first `most` parts, the rest is one part. Only an encoder with a length limit
        needs to override this.
        """
        return [text]

    def pinned(self) -> Choice:
        """Return the name and settings that give this very encoder again."""
        return Choice(self.name, self.settings.as_dict())

    def bundle(self) -> None:
        """Make `save` write every file that `encode` has needed so far, for `bolt export`.

        An encoder that learns from the training texts is taken to save all that it needs.
        """
        if not self.learns:
            raise BoltError(f"The encoder {self.name} cannot be exported. Fit with another -e.")

    def save(self, folder: Path) -> None:
        state.save(self, folder / "encoder")

    def load(self, folder: Path) -> None:
        state.load(self, folder / "encoder")


AnyEncoder = Encoder[Any]
