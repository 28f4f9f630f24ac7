"""The first words of long texts, which often say what the rest is about."""

import re
from collections.abc import Sequence

# In UTF-8, this is about one sentence in any script.
_BYTES = 150
# An opening that is most of its text says nothing more, and is not worth encoding.
_LEAST_TEXT_BYTES = 225
# Mails often start with padding or a ruled line. Shorter runs are punctuation or vowel signs.
_FILLER = re.compile(r"[\W_]{8,}")
_CHARACTERS_SEARCHED = 4_000


def openings(texts: Sequence[str]) -> list[str]:
    """Each long text's opening. A short text gets an empty one."""
    words = (_FILLER.sub(" ", text[:_CHARACTERS_SEARCHED]).strip() for text in texts)
    starts = (text[: _LEAST_TEXT_BYTES + 1].encode(errors="replace") for text in words)
    return [
        start[:_BYTES].decode(errors="ignore") if len(start) > _LEAST_TEXT_BYTES else ""
        for start in starts
    ]
