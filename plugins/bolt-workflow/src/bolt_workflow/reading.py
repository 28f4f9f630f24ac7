"""What the commands learn about a user's texts by preparing them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from bolt_core.method import AnyMethod
from bolt_encoders.features import TextFeatureMethod

_PASSAGES_NAMED, _EXCERPT_CHARACTERS = 5, 60


def left_out(method: AnyMethod, texts: Sequence[str]) -> dict[str, Any]:
    """How many rows a fitted method does not read whole, by cause.

    It quotes the boilerplate, so it is never saved with a model.
    """
    if not isinstance(method, TextFeatureMethod):
        return {}
    rows, most = list(method.preparation_.explain(texts)), method.preparation_.windows
    excerpts = {key: text for row in rows for key, text in row.boilerplate.items()}
    counts = Counter(key for row in rows for key in row.boilerplate)
    return {
        "markup": sum(row.had_markup for row in rows),
        "quoted_replies": sum(row.had_quoted_reply for row in rows),
        "boilerplate": sum(bool(row.boilerplate) for row in rows),
        "passages": [
            {"excerpt": " ".join(excerpts[key].split())[:_EXCERPT_CHARACTERS], "rows": count}
            for key, count in counts.most_common(_PASSAGES_NAMED)
        ],
        "too_long": sum(len(method.encoder.windows(row.text, most)) > most for row in rows),
        "near_duplicates": method.details.get("near-duplicates", 0),
    }
