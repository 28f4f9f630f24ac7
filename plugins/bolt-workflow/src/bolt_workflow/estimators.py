"""scikit-learn estimators. `X` is a sequence of texts, or a table of one column."""

import logging
from collections.abc import Mapping, Sized
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, ClusterMixin
from sklearn.utils.validation import check_is_fitted, check_random_state, column_or_1d

from bolt_core.errors import BoltError
from bolt_datasets import open_table
from bolt_datasets.cells import is_missing
from bolt_workflow import fitting
from bolt_workflow.discovery import discovering

logger = logging.getLogger("bolt")

_AUTO = "auto"


class _TakesTexts:
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.one_d_array = tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


class OpenSetClassifier(_TakesTexts, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`bolt fit` as an estimator. In `y`, None marks an unlabelled text.

    `unknown_label` is predicted for a rejected text, and marks examples of unknown texts in `y`.
    Unless given, it is "unknown" for labels that are text. Numbers and booleans in `y` are then
    all classes, and a rejected text gets -1, or one less than a negative class; for booleans, None.
    """

    def __init__(
        self,
        method: str | None = None,
        encoder: str | None = None,
        false_reject: float | None = None,
        unknown_label: Any = None,
        settings: Mapping[str, object] | None = None,
        random_state: Any = 0,
        min_confidence: float | None = None,
    ) -> None:
        self.min_confidence = min_confidence
        self.method = method
        self.encoder = encoder
        self.false_reject = false_reject
        self.unknown_label = unknown_label
        self.settings = settings
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        texts = _texts(X)
        values, names = _named(_labels(y, texts))
        unknown = _free_label(values) if self.unknown_label is None else self.unknown_label
        marked = [_name(i) for i, value in enumerate(values.tolist()) if value == unknown]
        present = {name for name, text in zip(names, texts, strict=True) if name and text}
        if len(classes := present - {*marked}) < 2:
            found = values[[int(name) for name in classes]].tolist()
            raise BoltError(
                f"A classifier needs two classes besides the unknown label {unknown!r}, "
                f"and y has {found or 'none'}."
            )
        self.classifier_ = fitting.fit(
            texts,
            names,
            method=self.method,
            encoder=self.encoder,
            false_reject=self.false_reject,
            settings=self.settings,
            unknown_label=marked[0] if marked else None,
            turns=0,
            seed=_seed(self.random_state),
        )
        self.unknown_label_ = unknown
        self.classes_ = _array(values[np.array(self.classifier_.classes, dtype=int)].tolist())
        return self

    def predict(self, X: Any) -> Any:
        labels = self._decide(X).label
        return _array([*self.classes_.tolist(), self.unknown_label_])[labels]

    def predict_proba(self, X: Any) -> Any:
        """The nearest class gets its `confidence`, and the other `classes_` share the rest."""
        answer = self._decide(X)
        if answer.confidence is None or answer.probabilities is None:
            raise BoltError("This method gives no probabilities. Use `decision_function`.")
        nearest = np.arange(len(answer.nearest)), answer.nearest
        # The chances of the other classes may all have underflowed to 0.
        shares = np.maximum(answer.probabilities.astype(float), np.finfo(np.float32).tiny)
        shares[nearest] = 0
        shares *= ((1 - answer.confidence) / shares.sum(axis=1))[:, None]
        shares[nearest] = answer.confidence
        return shares

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of right answers. scikit-learn's own cannot compare labels of mixed types."""
        answers = self.predict(X).tolist()
        is_right = [a == label for a, label in zip(answers, _labels(y, answers), strict=True)]
        return float(np.average(is_right, weights=sample_weight))

    def decision_function(self, X: Any) -> Any:
        """A score for each of `classes_`; with two classes, one margin for the second."""
        scores = self._decide(X).class_scores
        if scores is None:
            raise BoltError("This method gives no score for each class. Use `predict`.")
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def unknown_score(self, X: Any) -> Any:
        """Higher means more unknown."""
        return self._decide(X).score

    def _decide(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.classifier_.at(min_confidence=self.min_confidence).decide(_texts(X))


class ClassDiscoverer(_TakesTexts, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """`bolt discover` as an estimator. In `y`, None marks an unlabelled text.

    So does -1, as in scikit-learn, unless `unlabeled_label` names another marker or is None.

    `labels_` holds each text's cluster, or -1, and `clusters_` their descriptions. The first
    ids are positions in `classes_`.
    """

    def __init__(
        self,
        n_classes: int | None = None,
        method: str | None = None,
        encoder: str | None = None,
        min_size: int = discovering.DEFAULT_MIN_SIZE,
        settings: Mapping[str, object] | None = None,
        random_state: Any = 0,
        unlabeled_label: Any = _AUTO,
    ) -> None:
        self.unlabeled_label = unlabeled_label
        self.n_classes = n_classes
        self.method = method
        self.encoder = encoder
        self.min_size = min_size
        self.settings = settings
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        texts = _texts(X)
        labels = [] if y is None else _labels(y, texts)
        marker = _usual_marker(labels) if self.unlabeled_label == _AUTO else self.unlabeled_label
        values, names = _named([None if label == marker else label for label in labels])
        found = discovering.discover(
            texts,
            labeled={"text": texts, "label": names} if len(values) else None,
            classes=self.n_classes,
            method=self.method,
            encoder=self.encoder,
            settings=self.settings,
            min_size=self.min_size,
            seed=_seed(self.random_state),
        )
        self.classes_ = values[np.array(found.classes, dtype=int)]
        own = {name: str(value) for name, value in zip(found.classes, self.classes_, strict=True)}
        self.labels_ = found.cluster
        self.clusters_ = [
            replace(
                each,
                name=each.name if each.is_new else own[each.name],
                nearest_known=own.get(each.nearest_known or ""),
            )
            for each in found.clusters
        ]
        return self

    def fit_predict(self, X: Any, y: Any = None) -> Any:
        # The inherited one does not pass `y` on.
        return self.fit(X, y).labels_


def _texts(X: Any) -> list[str]:
    if isinstance(X, str):
        raise BoltError("Expected a sequence of texts, and got one string. Put it in a list.")
    values = column_or_1d(np.asarray(X, dtype=object)).tolist()
    return open_table({"text": values}).read().texts if values else []


def _labels(y: Any, texts: Sized) -> list[Any]:
    """One label for each text, as Python's own types, with None for a missing one."""
    if y is None:
        raise BoltError("Expected a label for each text in y, and got None.")
    labels = y.astype(object).where(y.notna(), None) if hasattr(y, "notna") else y
    labels = column_or_1d(np.asarray(labels, dtype=object)).tolist()
    if len(labels) != len(texts):
        raise BoltError(f"Got {len(texts)} texts but {len(labels)} labels.")
    labels = [label.item() if isinstance(label, np.generic) else label for label in labels]
    return [None if is_missing(label) or label == "" else label for label in labels]


def _free_label(values: Any) -> Any:
    """The default answer for a rejected text, which no number or boolean in `y` can be."""
    if values.dtype.kind == "b":
        return None
    if values.dtype.kind not in "iuf" or not len(values):
        return "unknown"
    if -1 in values.tolist():
        logger.warning("-1 is taken as a class. If it marks unknown texts, set unknown_label=-1.")
    return min(values.min().item(), 0) - 1


def _usual_marker(labels: list[Any]) -> int:
    """-1, unless other gaps or negative labels suggest that it is a class."""
    others = set(labels) - {-1}
    if -1 in labels and any(x is None or (isinstance(x, int | float) and x < 0) for x in others):
        raise BoltError(
            "-1 in y could be a class, or mark an unlabelled text. "
            "Set unlabeled_label=None for a class, or unlabeled_label=-1 for a marker."
        )
    return -1


def _named(labels: list[Any]) -> tuple[Any, list[str | None]]:
    """The distinct labels in order, and for each row a name that sorts as its label does."""
    values = sorted(set(labels) - {None}, key=lambda label: (isinstance(label, str), label))
    names = {value: _name(position) for position, value in enumerate(values)}
    return _array(values), [names.get(label) for label in labels]


def _array(labels: list[Any]) -> Any:
    """NumPy would turn numbers that stand beside text into text, and booleans into numbers."""
    is_mixed = len({(isinstance(label, str), isinstance(label, bool)) for label in labels}) > 1
    return np.array(labels, dtype=object if is_mixed else None)


def _name(position: int) -> str:
    return f"{position:06}"


def _seed(random_state: Any) -> int:
    is_number = isinstance(random_state, int | np.integer)
    return int(random_state if is_number else check_random_state(random_state).randint(2**31))
