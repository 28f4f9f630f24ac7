"""What ten lines of scikit-learn would do: a logistic regression on TF-IDF."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

from bolt_core.arrays import Flags
from bolt_core.digest import content_order
from bolt_core.predictions import OpenSetPrediction
from bolt_core.training_set import Labelled
from bolt_encoders.neighbours import row_blocks
from bolt_encoders.vectors import class_by_class

_MOST_ROWS, _MOST_CHARACTERS = 20_000, 5_000_000
_CHARACTERS_READ = 2_000
# Of each of the two vocabularies, times the classes. The solver keeps some thirty copies.
_MOST_WEIGHTS = 500_000


def baseline_answers(
    train: Labelled, texts: Sequence[str], is_known: Flags, rejected: int
) -> OpenSetPrediction:
    """Its answers for `texts`. To compare like with like, it rejects `rejected` known rows."""
    rows = class_by_class(np.array(content_order(train.texts)), train.labels)[:_MOST_ROWS]
    lengths = np.cumsum([min(len(train.texts[row]), _CHARACTERS_READ) for row in rows])
    train = train.take(rows[lengths <= _MOST_CHARACTERS])
    options = {
        "preprocessor": lambda text: text[:_CHARACTERS_READ].lower(),
        "sublinear_tf": True,
        "max_features": _MOST_WEIGHTS // len(np.unique(train.labels)),
        "dtype": np.float32,
    }
    model = make_pipeline(
        make_union(
            TfidfVectorizer(token_pattern=r"\w+|\S", ngram_range=(1, 2), **options),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **options),
        ),
        LogisticRegression(C=10, class_weight="balanced", max_iter=300),
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        model.fit(train.texts, train.labels)
    nearest, confidence = np.zeros(len(texts), dtype=np.int64), np.zeros(len(texts))
    for block in row_blocks(len(texts), _CHARACTERS_READ):
        chances = model.predict_proba(texts[block])
        nearest[block], confidence[block] = model.classes_[chances.argmax(1)], chances.max(1)
    limits = np.append(np.sort(confidence[is_known]), np.inf if is_known.any() else 0)
    is_unknown = confidence < limits[rejected]
    return OpenSetPrediction(nearest, is_unknown, 1 - confidence, confidence=confidence)
