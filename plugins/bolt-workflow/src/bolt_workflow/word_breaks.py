"""Splits a text at its word boundaries, in any script."""


def word_pieces(text: str) -> list[str]:
    """The words of a text, and the spaces and marks between them."""
    from icu4py.breakers import WordBreaker

    # ICU refuses half of a surrogate pair.
    return list(WordBreaker(text.encode(errors="ignore").decode(), "und"))
