"""Reads a class's name as the words that it is made of."""

import re

_JOINTS = re.compile(r"[_/.:-]+|(?<=[a-z]{2})(?=[A-Z])")
_WORD = re.compile(r"[^\W\d_]{2}")
_LONGEST_ACRONYM = 4


def as_words(name: str) -> str:
    """`card_arrival`, `cardArrival` and `CARD-ARRIVAL` all give "card arrival"."""
    if " " in name:
        return name.replace("_", " ")
    words = _JOINTS.sub(" ", name).strip()
    is_code = words != name or (name.isupper() and len(name) > _LONGEST_ACRONYM)
    return (words.lower() if is_code else words) or name


def has_words(name: str) -> bool:
    """Whether a name can say anything about its class, as "7" and "B" cannot."""
    return bool(_WORD.search(name))
