"""Single values as text."""

import json
import unicodedata

# What word processors, phones and fixed-width exports put in place of what was typed.
_PLAIN = str.maketrans(
    "\xa0\u202f\u2018\u2019\u201c\u201d\u2013\u2014", "  ''\"\"--", "\0\u200b\ufeff"
)
_NESTED = (list, tuple, dict)


def is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and value != value)


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if is_missing(value):
        return ""
    is_nested = isinstance(value, _NESTED)
    return json.dumps(value, ensure_ascii=False, default=str) if is_nested else str(value)


def whole_as_int(value: object) -> object:
    """Undo the 7.0 that spreadsheets and data frames make of 7."""
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) <= 2**53
    return int(value) if is_whole else value  # type: ignore[call-overload]


def tidy(value: object) -> str:
    """A text or label without the differences that nobody can see."""
    text = (value if isinstance(value, str) else as_text(whole_as_int(value))).strip()
    return text if text.isascii() else unicodedata.normalize("NFC", encodable(text))


def plain_text(text: str) -> str:
    """The same words, whichever keyboard typed their quotes, dashes and spaces."""
    return text if text.isascii() and "\0" not in text else text.translate(_PLAIN).strip()


def encodable(text: str) -> str:
    """Replace half an emoji, which JSON and Python can hold but UTF-8 cannot."""
    return text.encode("utf-8", "replace").decode()


def text_key(text: str) -> str:
    """What copies of a text share, whatever their letter case, spaces and line ends."""
    return " ".join(text.casefold().split())
