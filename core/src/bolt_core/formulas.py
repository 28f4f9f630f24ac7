"""How text in a CSV file is kept from running as a spreadsheet formula."""

import re

_NUMBER = r"[+-](?:\d*[.,])?\d+(?:[eE][+-]?\d+)?"
# Apostrophes already in front count too, so that adding one can always be undone.
_FORMULA = re.compile(rf"'*(?!{_NUMBER}\Z)(?:[\t\r]|\s*[=+\-@＝＋－＠])")


def guard_formula(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unguard_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
