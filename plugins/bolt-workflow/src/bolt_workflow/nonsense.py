"""Texts that say nothing: empty ones, bare numbers and bare symbols.

An encoder places such texts somewhere, and now and then that is inside a class.
"""

import re
from collections.abc import Sequence

import numpy as np

from bolt_core.arrays import Flags

_LETTER = re.compile(r"[^\W\d_]")


def all_have_letters(examples: Sequence[str]) -> bool:
    """Whether a text needs a letter to mean something, as far as the user's examples show."""
    return all(map(_LETTER.search, examples))


def says_nothing(texts: Sequence[str], needs_letters: bool) -> Flags:
    has_content = _LETTER.search if needs_letters else str.strip
    return np.array([not has_content(text) for text in texts], dtype=bool)
