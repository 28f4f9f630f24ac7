"""The contract of a method."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Generic

from bolt_core import state
from bolt_core.encoder import AnyEncoder, S
from bolt_core.errors import BoltError
from bolt_core.predictions import ClusterPrediction, OpenSetPrediction, P
from bolt_core.training_set import TrainingSet


class Method(ABC, Generic[S, P]):
    """Annotate learned attributes on the class with a trailing `_`, and they are saved for you.

    `details` takes JSON facts about the fit that its result should record.
    """

    def __init__(self, settings: S, encoder: AnyEncoder, seed: int = 0) -> None:
        self.settings = settings
        self.encoder = encoder
        self.seed = seed
        self.details: dict[str, Any] = {}

    @abstractmethod
    def fit(self, data: TrainingSet) -> None: ...

    @abstractmethod
    def predict(self, texts: Sequence[str]) -> P: ...

    def save(self, folder: Path) -> None:
        """Write what `fit` learned into an existing folder. The encoder saves itself."""
        state.save(self, folder / "method")

    def load(self, folder: Path) -> None:
        state.load(self, folder / "method")


class OstcMethod(Method[S, OpenSetPrediction]):
    """Sorts texts into the known classes, or says unknown."""


class GcdMethod(Method[S, ClusterPrediction]):
    """Sorts texts into clusters, of which some stand for known classes."""

    def recluster(self, texts: Sequence[str]) -> ClusterPrediction:
        """Cluster `texts` afresh and together, for `--transductive`."""
        raise BoltError("This method cannot re-cluster the test set. Leave out --transductive.")


AnyMethod = Method[Any, Any]
