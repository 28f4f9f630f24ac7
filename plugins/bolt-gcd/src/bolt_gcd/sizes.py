"""How many of the unlabelled rows each class is expected to have."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_core.predictions import NONE

# Variances of log class size: what clustering adds to even classes, and the least believed.
_CLUSTERING_VARIANCE, _LEAST_VARIANCE = 0.2, 0.02
# The variance of the log of a labelled share that is read from neighbours, when it is near 0 and 1.
_LOCAL_VARIANCES = (0.1, 0.001)
_MOST_KNOWN, _MOST_LABELLED = 0.95, 0.98


@dataclass(frozen=True, eq=False)
class ClassSizes:
    """What is expected of the sizes of `count` classes, which share the `unlabelled` rows.

    The known classes have `labelled` rows each, and take `share_known` of the unlabelled ones.
    `variance` is that of the logarithm of a class's size. If the labelled rows are a random sample,
    they tell each known class's size much more exactly than that.
    """

    labelled: Ints
    unlabelled: int
    count: int
    share_known: float
    variance: float
    is_sample: bool

    @classmethod
    def of(cls, labels: Ints, count: int, share_known: float, is_sample: bool) -> Self:
        labelled = np.bincount(labels[labels != NONE])
        new, unlabelled = count - len(labelled), int((labels == NONE).sum())
        if new <= 0:
            share = 1.0
        elif not len(labelled):
            share = 0.0
        else:
            # Each new class needs a row.
            share = min(share_known, 1 - new / max(unlabelled, new))
        variance = _log_variance(labelled)
        return cls(labelled, unlabelled, count, share, variance, is_sample and len(labelled) > 1)

    @property
    def n_known(self) -> int:
        return len(self.labelled)

    def having_seen(self, clusters: Ints) -> Self:
        """Expect uneven classes if these clusters are, even where the labelled classes are not."""
        seen = _log_variance(np.maximum(np.bincount(clusters), 1)) - _CLUSTERING_VARIANCE
        return replace(self, variance=max(self.variance, seen))

    def expected(self, clusters: Ints) -> Floats:
        """Each cluster's unlabelled rows. New ones are as uneven as the known classes are."""
        known = self.labelled / max(self.labelled.sum(), 1)
        ranks = np.bincount(clusters, minlength=self.count)[self.n_known :].argsort().argsort()
        new = np.quantile(known if self.n_known else [1.0], (ranks + 0.5) / max(len(ranks), 1))
        shares = np.r_[self.share_known * known, (1 - self.share_known) * new / new.sum()]
        expected: Floats = self.unlabelled * shares
        return expected

    def variances(self) -> Floats:
        """How far the logarithm of each cluster's size may be from what is expected."""
        variances = np.full(self.count, max(self.variance, 0.05))
        if self.is_sample:
            variances[: self.n_known] = (0.05 + 1 / self.labelled) / 2
        return variances


def share_known_of_sample(labels: Ints, count: int, neighbours: Ints) -> float:
    """The share of the unlabelled rows that are of known classes, if labels were given at random.

    It follows from the share of the known classes' rows that are labelled, of which two estimates
    are weighed. One counts the labels among the `neighbours` of some surely known rows. The other
    takes known and new classes to be as large, which says little where sizes are uneven.
    """
    labelled = np.bincount(labels[labels != NONE])
    total, known = int(labelled.sum()), len(labelled)
    local = ((labels[neighbours] != NONE).sum() + 0.5) / (neighbours.size + 1)
    far, near = _LOCAL_VARIANCES
    variances = (
        near + far * (1 - local) ** 2 + (1 - local) / (local * neighbours.size + 0.5),
        np.expm1(_log_variance(labelled)) * max(1 / known - 1 / count, 1e-6),
    )
    even = total * count / (len(labels) * known)
    share = np.exp(np.average(np.log([local, even]), weights=np.reciprocal(variances)))
    known_rows = total * (1 / min(share, _MOST_LABELLED) - 1)
    return float(min(known_rows / max(len(labels) - total, 1), _MOST_KNOWN))


def _log_variance(sizes: Ints) -> float:
    return max(float(np.log(sizes).var(ddof=1)) if len(sizes) > 1 else 0, _LEAST_VARIANCE)
