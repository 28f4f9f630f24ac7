"""Tells whether a run took work from the cache, which makes its time no measure of its cost."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

# These prepare a model once for all data, as a download does.
_PREPARATIONS = {"tokenizers", "hashes", "onnx"}


@dataclass
class Reuse:
    """`kinds` names what a run found in the cache without having put it there itself."""

    kinds: set[str] = field(default_factory=set)
    made: set[Hashable] = field(default_factory=set)


_watched: ContextVar[Reuse | None] = ContextVar("reuse", default=None)


@contextmanager
def watch_reuse() -> Iterator[Reuse]:
    token = _watched.set(reuse := Reuse())
    try:
        yield reuse
    finally:
        _watched.reset(token)


def note_made(keys: Iterable[Hashable]) -> None:
    if reuse := _watched.get():
        reuse.made.update(keys)


def note_found(kind: str, keys: Iterable[Hashable]) -> None:
    if (reuse := _watched.get()) and kind not in _PREPARATIONS and not reuse.made.issuperset(keys):
        reuse.kinds.add(kind)
