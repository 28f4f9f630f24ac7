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
    """A way to learn from a `TrainingSet` and to answer for texts.

    Annotate learned attributes on the class with a trailing `_`, and they are saved for you.
    `details` takes JSON facts about the fit that its result should record.
    """

    #: Whether a fit trains a network. The workflow refits such a method as seldom as it can.
    trains: ClassVar[bool] = True
    #: The format of the model folder that `load` reads.
    model_format = MODEL_FORMAT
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
    def fit(self, data: TrainingSet) -> None: ...

    @abstractmethod
    def predict(self, texts: Sequence[str]) -> P: ...

    def embed_texts(self, texts: Sequence[str]) -> Floats:
        """The vectors by which the fitted method compares texts."""
        return self.encoder.encode(texts)

    def save(self, folder: Path) -> None:
        """Write what `fit` learned into an existing folder. The encoder saves itself."""
        state.save(self, folder / "method")

    @_fitting
    def load(self, folder: Path) -> None:
        state.load(self, folder / "method", self.migrate)

    def migrate(self, stored: dict[str, Any]) -> None:
        """Bring the stored attributes of an older `model_format` up to date, in place."""


class OstcMethod(Method[S, OpenSetPrediction]):
    """A method that sorts texts into the known classes, or says unknown."""


class GcdMethod(Method[S, ClusterPrediction]):
    """A method that sorts texts into clusters, of which some stand for known classes."""

    def expected_shares(self) -> dict[int, float]:
        """For each new cluster that it tested, the share of its rows that known classes explain."""
        return {}

    def recluster(self, texts: Sequence[str]) -> ClusterPrediction:
        """Cluster `texts` afresh and together, for `--transductive`."""
        raise BoltError("This method cannot re-cluster the test set. Leave out --transductive.")


class CalibratedMethod(OstcMethod[S]):
    """An OSTC method that rejects the texts whose score is above a calibrated threshold."""

    calibration_: Calibration
    #: What it would have said of labelled rows without learning them, if it can tell. Not saved.
    held_out: Outcome[OpenSetPrediction] | None = None

    def decide(
        self, score: Floats, class_scores: Floats | None, nearest: Ints | None = None
    ) -> OpenSetPrediction:
        """The prediction for these scores. By default the nearest class is the best scored."""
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
    """A method that turns texts into features, and does the rest on features.

    The workflow computes a text's features once, and passes them to every fit and prediction.
    """

    #: Methods that name the same type take each other's features.
    feature_type: ClassVar[type]

    @abstractmethod
    def learn_features(self, texts: Sequence[str], labels: Ints) -> None:
        """Learn what `features` needs. The first texts have these `labels`, which may be `NONE`.

        Refits that hide some classes share the features, so these must not encode the labels.
        """

    @abstractmethod
    def features(self, texts: Sequence[str]) -> F: ...

    @abstractmethod
    def fit_features(self, data: TrainingSet, features: F) -> None:
        """Learn from `features`, which has a row for each of `data.texts`."""

    @abstractmethod
    def predict_features(self, features: F) -> P: ...

    @abstractmethod
    def embed_features(self, features: F) -> Floats: ...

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
