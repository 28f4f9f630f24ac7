"""The first words of long texts, which often say what the rest is about."""

from collections.abc import Sequence

# In UTF-8, this is about one sentence in any script.
_BYTES = 150
# An opening that is most of its text says nothing more, and is not worth encoding.
_LEAST_TEXT_BYTES = 225


def openings(texts: Sequence[str]) -> list[str]:
    """Each long text's opening. A short text gets an empty one."""
    starts = (text[: _LEAST_TEXT_BYTES + 1].encode(errors="replace") for text in texts)
    return [
        start[:_BYTES].decode(errors="ignore") if len(start) > _LEAST_TEXT_BYTES else ""
        for start in starts
    ]
