"""Any of the scores by name, fitted to a classifier's outputs."""

from dataclasses import dataclass
from typing import NamedTuple

from bolt_core.arrays import Floats, Ints
from bolt_ostc.scorers.density import LocalOutlierFactor, Neighbours
from bolt_ostc.scorers.gaussian import Mahalanobis
from bolt_ostc.scorers.logits import LOGIT_SCORES
from bolt_ostc.scorers.options import ScoreName

_KNN_RANK = 5


class Outputs(NamedTuple):
    """What a classifier makes of some texts."""

    features: Floats
    logits: Floats


@dataclass(frozen=True, eq=False)
class Scorer:
    """A fitted score. Each kind has a field of its own type, so that it can be loaded."""

    name: ScoreName
    lof: LocalOutlierFactor | None = None
    neighbours: Neighbours | None = None
    gaussian: Mahalanobis | None = None

    @classmethod
    def fit(cls, name: ScoreName, train: Outputs, labels: Ints) -> "Scorer":
        match name:
            case "lof" | "lof-cosine":
                is_cosine = name == "lof-cosine"
                return cls(name, lof=LocalOutlierFactor.fit(train.features, is_cosine=is_cosine))
            case "knn":
                return cls(name, neighbours=Neighbours.fit(train.features, _KNN_RANK))
            case "mahalanobis":
                return cls(name, gaussian=Mahalanobis.fit(train.features, labels))
        return cls(name)

    def __call__(self, outputs: Outputs) -> Floats:
        if self.neighbours:
            return self.neighbours.search(outputs.features)[1][:, -1]
        if of_features := self.lof or self.gaussian:
            return of_features(outputs.features)
        return LOGIT_SCORES[self.name](outputs.logits)

    def training_scores(self, train: Outputs) -> Floats:
        """Scores of the rows that it was fitted on, none of which is its own neighbour."""
        if self.neighbours:
            return self.neighbours.search_own()[1][:, -1]
        return self.lof.own_scores if self.lof else self(train)
