"""How text in a CSV file is kept from running as a spreadsheet formula.

A spreadsheet runs a cell that starts with `=`, `+`, `-` or `@` as a formula. In CSV and TSV files,
BOLT therefore puts an apostrophe in front of such a cell, unless it is a number such as `-5`. BOLT
removes the apostrophe when it reads the file. If another program must see the exact text, write
`.xlsx`, `.jsonl` or `.parquet`, which need no apostrophes.
"""

import re

_NUMBER = r"[+-](?:\d*[.,])?\d+(?:[eE][+-]?\d+)?"
# Apostrophes already in front count too, so that adding one can always be undone.
_FORMULA = re.compile(rf"'*(?!{_NUMBER}\Z)(?:[\t\r]|\s*[=+\-@＝＋－＠])")


def guard_formula(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unguard_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
