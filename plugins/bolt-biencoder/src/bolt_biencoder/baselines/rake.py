"""RAKE's phrases (Rose et al., 2010) as a detector: a known text holds one of them."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations, groupby

import numpy as np
from lemminflect import getAllLemmas
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from bolt_core import OpenSetPrediction, OstcMethod, Settings, TrainingSet
from bolt_encoders.training.vocabulary import UNKNOWN_WORD, Vocabulary, words_of

_MOST_WORDS = 40
_URL = re.compile(r"https?://|www\.")
_DIGITS_AND_CLITICS = re.compile(r"\d+|(?:\bca|\bwo)?n['’]t\b|['’](?:s|d|m|ll|re|ve)\b")
_PARTS_OF_SPEECH = ("AUX", "VERB", "NOUN", "ADJ", "ADV")
_FILLERS = {
    *("hi", "hello", "hey", "bye", "goodbye", "thank", "ok", "okay", "yes", "yeah"),
    *("sure", "sorry", "kindly", "just", "want", "need", "know", "tell", "like", "help"),
}

Phrase = tuple[str, ...]


def phrases_of(text: str) -> list[Phrase]:
    """The runs of lemmas between stop words. A long text, or one with a URL, has none."""
    text = " ".join(part for part in text.lower().split() if "@" not in part)
    words = [word for word in words_of(_DIGITS_AND_CLITICS.sub(" ", text)) if word.isalpha()]
    if len(words) > _MOST_WORDS or _URL.search(text):
        return []
    runs = groupby(map(_lemma, words), key=ENGLISH_STOP_WORDS.__contains__)
    return [tuple(run) for is_stop, run in runs if not is_stop]


def keywords_of(texts: Iterable[str]) -> list[str]:
    """Every phrase, but a single word only if it is in a longer phrase and is no filler."""
    phrases = {phrase for text in texts for phrase in phrases_of(text)}
    telling = {word for phrase in phrases if len(phrase) > 1 for word in phrase} - _FILLERS
    return sorted(" ".join(p) for p in phrases if len(p) > 1 or p[0] in telling)


def _spans(text: str) -> set[str]:
    return {
        " ".join(phrase[start:end])
        for phrase in phrases_of(text)
        for start, end in combinations(range(len(phrase) + 1), 2)
    }


@lru_cache(maxsize=2**16)
def _lemma(word: str) -> str:
    if word in ENGLISH_STOP_WORDS:
        return word
    lemmas = getAllLemmas(word)
    return next((lemmas[part][0] for part in _PARTS_OF_SPEECH if part in lemmas), word)


class Rake(OstcMethod[Settings]):
    keywords_: Vocabulary

    def fit(self, data: TrainingSet) -> None:
        keywords = keywords_of(data.train.texts)
        self.keywords_ = Vocabulary.of(keywords)
        self.details["keywords"] = len(keywords)

    def predict(self, texts: Sequence[str]) -> OpenSetPrediction:
        spans = [_spans(text) for text in texts]
        distinct = list(set().union(*spans))
        numbers = zip(distinct, self.keywords_.numbers(distinct), strict=True)
        found = {span for span, number in numbers if number != UNKNOWN_WORD}
        is_unknown = np.array([found.isdisjoint(own) for own in spans], dtype=bool)
        no_class = np.zeros(len(texts), dtype=np.int64)
        return OpenSetPrediction(no_class, is_unknown, is_unknown.astype(float))
