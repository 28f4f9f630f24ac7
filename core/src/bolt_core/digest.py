"""Content hashes, for cache keys and for row orders that say nothing about labels."""

import json
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from hashlib import blake2b, file_digest
from pathlib import Path
from typing import Any


def text_digest(text: str) -> bytes:
    return blake2b(text.encode("utf-8", "surrogatepass"), digest_size=16).digest()


def checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return file_digest(stream, "sha256").hexdigest()


def content_key(*parts: object) -> str:
    """A key for JSON values, arrays and dataclasses of them."""
    return text_digest(json.dumps(parts, sort_keys=True, default=_plain)).hex()


def content_order(texts: Sequence[str]) -> list[int]:
    """Positions of `texts` in an order that depends on their content alone."""
    digests = [text_digest(text) for text in texts]
    return sorted(range(len(texts)), key=digests.__getitem__)


def _plain(value: Any) -> object:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if hasattr(value, "tobytes"):
        return [str(value.dtype), value.shape, blake2b(value.tobytes()).hexdigest()]
    raise TypeError(f"{type(value).__name__} cannot be part of a cache key")
