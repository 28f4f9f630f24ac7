"""The contract of a method: what it must do, and what more it can declare."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

from bolt_core import state
from bolt_core.arrays import Floats, Ints
from bolt_core.calibration import Calibration
from bolt_core.encoder import AnyEncoder, S, refuse_one_string
from bolt_core.errors import BoltError
from bolt_core.predictions import ClusterPrediction, OpenSetPrediction, Outcome, P
from bolt_core.training_set import TrainingSet

MODEL_FORMAT = 2
#: What `Method.save` wrote in BOLT 0.1, outside a model folder: format 1 without its manifest.
UNMARKED_FORMAT = 0
_TEXTS_A_BLOCK = 8192


def _fitting(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def call(method: "AnyMethod", *arguments: Any, **options: Any) -> Any:
        method._was_fitted = True
        return function(method, *arguments, **options)

    return call


def _needing_fit(function: Callable[..., Any]) -> Callable[..., Any]:
    """Explain a failure, but allow a method that needs no fit or was given its state by hand."""

    @wraps(function)
    def call(method: "AnyMethod", *arguments: Any, **options: Any) -> Any:
        try:
            return function(method, *arguments, **options)
        except Exception as error:
            if method._was_fitted or isinstance(error, BoltError):
                raise
            name = type(method).__name__
            raise BoltError(f"{name} has not been fitted. Call fit or load first.") from error

    return call


_GUARDS = {
    **dict.fromkeys(["fit", "learn_features", "fit_features", "load"], _fitting),
    **dict.fromkeys(["predict", "predict_features", "recluster", "embed_texts"], _needing_fit),
}


class Method(ABC, Generic[S, P]):
    """The base class of methods, which learn from a `TrainingSet` and then answer for any texts.

    Subclass `OstcMethod` or `GcdMethod`. BOLT makes the method, calls `fit` once, and then calls
    `predict`. Attributes that are annotated on the class and end in `_` are saved with the model.
    Give a default to one that you add later, and earlier models still open.

    Args:
        settings: An instance of the `Settings` class in `OstcMethod[...]` or `GcdMethod[...]`.
        encoder: The `Encoder` that the user chose. Call its `fit` on the training texts first,
            because some encoders learn from them.
        seed: The seed from which every random number must come.

    Attributes:
        details: A dict for JSON facts about the fit, which its result records. Reports show
            `details["estimated-classes"]`, and draw the curves in `details["training"]`.
        trains: Whether a fit trains a network. Set it to False if a fit is quick, so that
            `bolt fit` and `bolt promote` can base their estimates on five refits instead of one.
        model_format: The format version of the files that `load` reads, or 0 if they name none.

    Example:
        >>> from bolt_core import OstcMethod
        >>> from bolt_core.method import Method
        >>> issubclass(OstcMethod, Method)
        True
    """

    trains: ClassVar[bool] = True
    model_format = UNMARKED_FORMAT
    _was_fitted = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name in vars(cls).keys() & _GUARDS:
            setattr(cls, name, _GUARDS[name](vars(cls)[name]))
        refuse_one_string(cls, "predict", "recluster", "embed_texts", "features", "learn_features")

    def __init__(self, settings: S, encoder: AnyEncoder, seed: int = 0) -> None:
        self.settings = settings
        self.encoder = encoder
        self.seed = seed
        self.details: dict[str, Any] = {}

    @abstractmethod
    def fit(self, data: TrainingSet) -> None:
        """Learn from `data`, which is a `TrainingSet`."""

    @abstractmethod
    def predict(self, texts: Sequence[str]) -> P:
        """Return a prediction with one entry for each of the `texts`."""

    def embed_texts(self, texts: Sequence[str]) -> Floats:
        """Return the vectors by which the fitted method compares `texts`.

        `bolt discover` names, splits and maps its clusters with these.
        """
        return self.encoder.encode(texts)

    def save(self, folder: Path) -> None:
        """Write what `fit` learned into an existing `folder`. The encoder saves itself."""
        state.save(self, folder / "method", format=MODEL_FORMAT)

    @_fitting
    def load(self, folder: Path) -> None:
        """Read what `save` wrote into `folder`. Make the method with the same settings first."""

        def migrate(stored: dict[str, Any]) -> None:
            self.model_format = stored.setdefault("format", self.model_format)
            self.migrate(stored)

        state.load(self, folder / "method", migrate)

    def migrate(self, stored: dict[str, Any]) -> None:
        """Bring the `stored` attributes of an older `model_format` up to date, in place."""


class OstcMethod(Method[S, OpenSetPrediction]):
    """The base class of methods for open-set text classification (OSTC).

    Such a method gives a text one of the known classes, or says that it is unknown. Its `predict`
    returns an `OpenSetPrediction`. `Method` describes the rest.

    Example:
        >>> import numpy as np
        >>> from bolt_core import MethodSpec, OpenSetPrediction, OstcMethod, Settings, run
        >>> class NearestRow(OstcMethod[Settings]):
        ...     rows_: np.ndarray
        ...     labels_: np.ndarray
        ...     def fit(self, data):
        ...         self.encoder.fit(data.train.texts)
        ...         self.rows_ = self.encoder.encode(data.train.texts)
        ...         self.labels_ = data.train.labels
        ...     def predict(self, texts):
        ...         cosines = self.encoder.encode(texts) @ self.rows_.T
        ...         score = 1 - cosines.max(axis=1)
        ...         nearest = self.labels_[cosines.argmax(axis=1)]
        ...         return OpenSetPrediction(nearest, score > 0.7, score)
        >>> spec = MethodSpec(name="nearest", summary="", task="ostc", target=NearestRow)
        >>> run("demo", spec, encoder="tfidf").metrics["auroc"] > 50
        True
    """


class GcdMethod(Method[S, ClusterPrediction]):
    """The base class of methods for generalised category discovery (GCD).

    Such a method sorts texts into clusters, of which some stand for the known classes and the
    others are new. Its `predict` returns a `ClusterPrediction`. `Method` describes the rest.

    Example:
        >>> import numpy as np
        >>> from bolt_core import NONE, ClusterPrediction, GcdMethod, MethodSpec, Settings, run
        >>> class ByLength(GcdMethod[Settings]):
        ...     def fit(self, data):
        ...         pass
        ...     def predict(self, texts):
        ...         cluster = np.array([len(text) // 20 for text in texts])
        ...         return ClusterPrediction(cluster, known=np.full(len(texts), NONE))
        >>> spec = MethodSpec(name="length", summary="", task="gcd", target=ByLength)
        >>> "nmi" in run("demo", spec, encoder="none").metrics
        True
    """

    def expected_shares(self) -> dict[int, float]:
        """Return, for each new cluster, the share of its rows that known classes would explain.

        Override it to give the clusters of `bolt discover` their `novelty` and `evidence`.
        """
        return {}

    def recluster(self, texts: Sequence[str]) -> ClusterPrediction:
        """Cluster `texts` afresh and together, for `--transductive`."""
        raise BoltError("This method cannot re-cluster the test set. Leave out --transductive.")


class CalibratedMethod(OstcMethod[S]):
    """An OSTC method that rejects the texts whose score is above a calibrated threshold.

    With such a method, `bolt fit` gives an interval for the share of known texts that is rejected,
    and users can change that share without fitting again. If the method has a setting
    `false-reject`, then `bolt fit --false-reject` sets it.

    Attributes:
        calibration_: The `Calibration`, which `fit` must set.
        held_out: An optional `Outcome` of labelled rows, each answered as if it had not been
            learned. `bolt fit` estimates the accuracy from it, or else from one refit. It is not
            saved.

    Example:
        >>> import numpy as np
        >>> from bolt_core import CalibratedMethod, Calibration, MethodSpec, Settings, run
        >>> class RejectLong(CalibratedMethod[Settings]):
        ...     def fit(self, data):
        ...         self.calibration_ = Calibration(np.array([*map(len, data.dev.texts)]), 0.1)
        ...     def predict(self, texts):
        ...         return self.decide(np.array([*map(len, texts)]), np.ones((len(texts), 1)))
        >>> spec = MethodSpec(name="long", summary="", task="ostc", target=RejectLong)
        >>> "f1" in run("demo", spec, encoder="none").metrics
        True
    """

    calibration_: Calibration
    held_out: Outcome[OpenSetPrediction] | None = None

    def decide(
        self, score: Floats, class_scores: Floats | None, nearest: Ints | None = None
    ) -> OpenSetPrediction:
        """Return the prediction that rejects each text whose `score` is above the threshold.

        Unless `nearest` is given, a text's nearest class has the highest of its `class_scores`.
        """
        if nearest is None:
            assert class_scores is not None
            nearest = class_scores.argmax(axis=1)
        return OpenSetPrediction(nearest, score > self.calibration_.threshold, score, class_scores)


class FeatureRows(Protocol):
    """What a method computes from texts before it learns any class, one row a text."""

    def take(self, rows: Ints) -> Self: ...

    def __add__(self, other: Self) -> Self: ...


F = TypeVar("F", bound=FeatureRows)


class FeatureMethod(Method[S, P], Generic[S, P, F]):
    """A method that turns texts into features, and does all its other work on those features.

    A command then computes each text's features once, for all of its fits and predictions. Features
    are not shared if the encoder learns from the training texts, as `tfidf` does, because a refit
    must not know the classes that are hidden from it. `TextFeatureMethod` is a subclass that makes
    the features for you.

    Attributes:
        feature_type: The class of the features, which needs `take(rows)` and `+`. Methods that name
            the same class take each other's features.

    Example:
        >>> from bolt_core import FeatureMethod
        >>> from bolt_ostc.fast import OstcFast
        >>> issubclass(OstcFast, FeatureMethod), OstcFast.feature_type.__name__
        (True, 'Features')
    """

    feature_type: ClassVar[type]

    @abstractmethod
    def learn_features(self, texts: Sequence[str], labels: Ints) -> None:
        """Learn what `features` needs from `texts`, of which the first have these `labels`.

        A label may be `NONE`. Refits that hide some classes share the features, so the features
        must not reveal the labels.
        """

    @abstractmethod
    def features(self, texts: Sequence[str]) -> F:
        """Return a row of features for each of the `texts`."""

    @abstractmethod
    def fit_features(self, data: TrainingSet, features: F) -> None:
        """Learn from `data`, given `features` with a row for each of `data.texts`."""

    @abstractmethod
    def predict_features(self, features: F) -> P:
        """Return a prediction with one entry for each row of `features`."""

    @abstractmethod
    def embed_features(self, features: F) -> Floats:
        """Return the vectors by which the fitted method compares rows of `features`."""

    def fit(self, data: TrainingSet) -> None:
        self.learn_features(data.texts, data.labelled.labels)
        self.fit_features(data, self.features(data.texts))

    def predict(self, texts: Sequence[str]) -> P:
        starts = range(0, max(len(texts), 1), _TEXTS_A_BLOCK)
        blocks = (self.features(texts[start : start + _TEXTS_A_BLOCK]) for start in starts)
        answers = [self.predict_features(block) for block in blocks]
        return type(answers[0]).joined(answers)

    def embed_texts(self, texts: Sequence[str]) -> Floats:
        return self.embed_features(self.features(texts))


AnyMethod = Method[Any, Any]
