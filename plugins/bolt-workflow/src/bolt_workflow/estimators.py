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
    """A scikit-learn classifier of texts that can say unknown. It wraps `fit`.

    `X` is a sequence of texts, or a table of one column. In `y`, None marks an unlabelled text.

    Args:
        method, false_reject: These are as for `fit`.
        encoder, settings: See :mod:`bolt_workflow`.
        unknown_label: The prediction for a rejected text, which also marks examples of unknown
            texts in `y`. The default is "unknown" for text labels, and None for booleans. For
            numbers it is -1, or one less than the lowest label if that is negative.
        random_state: The seed, or a NumPy `RandomState`.
        min_confidence: A text is also rejected if its confidence is below this.

    Attributes:
        classes_: The known classes.
        classifier_: The fitted `Classifier`.
        unknown_label_: The label that a rejected text gets.

    Example:
        >>> from bolt_core import load_dataset
        >>> from bolt_workflow import OpenSetClassifier
        >>> train = load_dataset("demo").train
        >>> model = OpenSetClassifier(encoder="tfidf").fit(train.texts, train.labels)
        >>> model.predict(["12345"]).tolist()
        ['unknown']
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
        """Learn from the texts `X` and their labels `y`, and return this estimator."""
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
        """Return the class of each text in `X`, or the unknown label."""
        labels = self._decide(X).label
        return _array([*self.classes_.tolist(), self.unknown_label_])[labels]

    def predict_proba(self, X: Any) -> Any:
        """Return the chance of each of `classes_` for each text in `X`.

        The nearest class gets its confidence, and the others share the rest. So a doubtful text's
        nearest class may not have the highest value.
        """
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
        """Return the share of `X` that gets its label in `y`, weighted by any `sample_weight`.

        scikit-learn's own accuracy cannot compare labels of mixed types.
        """
        answers = self.predict(X).tolist()
        is_right = [a == label for a, label in zip(answers, _labels(y, answers), strict=True)]
        return float(np.average(is_right, weights=sample_weight))

    def decision_function(self, X: Any) -> Any:
        """Return a score for each of `classes_` for each text in `X`.

        With two classes, there is one score, which is the second class's lead.
        """
        scores = self._decide(X).class_scores
        if scores is None:
            raise BoltError("This method gives no score for each class. Use `predict`.")
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def unknown_score(self, X: Any) -> Any:
        """Return a score for each text in `X`, where higher means more unknown."""
        return self._decide(X).score

    def _decide(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.classifier_.at(min_confidence=self.min_confidence).decide(_texts(X))


class ClassDiscoverer(_TakesTexts, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn clusterer of texts that finds new classes beside known ones.

    It wraps `discover`. `X` is a sequence of texts, or a table of one column. In `y`, None marks an
    unlabelled text.

    Args:
        n_classes: How many classes there are, known and new together. By default, the number is
            estimated.
        method, min_size: These are as for `discover`.
        encoder, settings: See :mod:`bolt_workflow`.
        random_state: The seed, or a NumPy `RandomState`.
        unlabeled_label: Another marker of unlabelled texts, or None for no other. By default it is
            -1, as in scikit-learn. If `y` has -1 beside None or another negative number, you must
            choose.

    Attributes:
        labels_: Each text's cluster id, or -1. The first ids are positions in `classes_`.
        clusters_: A `Cluster` that describes each cluster.
        classes_: The known classes.

    Example:
        >>> from bolt_core import load_dataset
        >>> from bolt_workflow import ClassDiscoverer
        >>> texts = load_dataset("demo").test.texts
        >>> ClassDiscoverer(n_classes=12, encoder="tfidf").fit_predict(texts).shape
        (192,)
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
        """Cluster the texts `X`, guided by any labels in `y`, and return this estimator."""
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
        """Cluster the texts `X`, guided by any labels in `y`, and return `labels_`."""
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
