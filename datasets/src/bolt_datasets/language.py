"""Which language a set of texts is in, for choosing the default encoder."""

import random
from collections.abc import Sequence
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from bolt_core.registry import installed

_SAMPLE_TEXTS = 1000
_SAMPLE_CHARACTERS = 300
# A short text fits many languages, so a row is foreign only if another is this much likelier.
_FOREIGN_ODDS = 20
# Names, quotations and stray rows make a few percent of almost any set look foreign.
_MOST_FOREIGN_SHARE = 0.05
_NO_LANGUAGE = "zxx"


def detect_language(texts: Sequence[str]) -> str:
    """Tell the language of some texts, by which the default encoder is chosen.

    Up to 1,000 texts are sampled, and read without their markup and boilerplate. Texts that show no
    language, such as numbers or single words, count as English. A name or a short quotation does
    not make a text foreign.

    Args:
        texts: The texts.

    Returns:
        An ISO 639-1 code, or "mul" if more than a twentieth of the texts are clearly in other
        languages than the main one.

    Example:
        >>> from bolt_datasets import detect_language
        >>> detect_language(["Wo ist mein Paket? Ich warte schon seit zwei Wochen darauf."])
        'de'
    """
    rows = random.Random(0).sample(range(len(texts)), min(len(texts), _SAMPLE_TEXTS))
    chosen = [texts[row] for row in rows]
    # Markup or an English footer would hide the language of what people wrote.
    written = installed().manager.hook.prepare_texts(texts=chosen) or chosen
    sample = (text[:_SAMPLE_CHARACTERS] for text in written)
    chances = [dict(_identifier().rank(text)) for text in sample if any(map(str.isalpha, text))]

    def fits(language: str) -> bool:
        foreign = sum(
            max(row.values()) > _FOREIGN_ODDS * max(row[language], row[_NO_LANGUAGE])
            for row in chances
        )
        return foreign <= round(_MOST_FOREIGN_SHARE * len(chances))

    if fits("en"):
        return "en"
    languages = [code for code in chances[0] if code != _NO_LANGUAGE]
    likeliest = max(languages, key=lambda code: sum(row[code] for row in chances))
    return likeliest if fits(likeliest) else "mul"


@cache
def _identifier() -> LanguageIdentifier:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # The longer codes are mostly close relatives, which short texts are mistaken for.
    identifier.set_languages(
        [_NO_LANGUAGE, *(code for code in identifier.labels if len(code) == 2)]
    )
    return identifier
