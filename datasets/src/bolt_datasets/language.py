"""Which language a set of texts is in, for choosing the default encoder."""

import random
from collections.abc import Sequence

import pycld2

_SAMPLE_TEXTS = 1000
_SAMPLE_CHARACTERS = 300
# Names and quotations make a few percent of almost any English set look foreign.
_MAIN_LANGUAGE_PERCENT = 90
# CLD2 still uses two withdrawn codes.
_CURRENT_CODES = {"iw": "he", "jw": "jv"}


def detect_language(texts: Sequence[str]) -> str:
    """An ISO 639-1 code, or "mul" unless nine tenths of the text is in one language."""
    rows = random.Random(0).sample(range(len(texts)), min(len(texts), _SAMPLE_TEXTS))
    sample = " ".join(texts[row][:_SAMPLE_CHARACTERS] for row in rows)
    # CLD2 refuses control characters.
    sample = "".join(character if character.isprintable() else " " for character in sample)
    _, _, ranking = pycld2.detect(sample, isPlainText=True, bestEffort=True)
    _, tag, percent, _ = ranking[0]
    if tag == "un":
        return "en" if sample.isascii() else "mul"
    code: str = tag.partition("-")[0]
    is_main = percent >= _MAIN_LANGUAGE_PERCENT and len(code) == 2
    return _CURRENT_CODES.get(code, code) if is_main else "mul"
