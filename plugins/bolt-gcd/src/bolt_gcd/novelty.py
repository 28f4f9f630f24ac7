"""Finds the clusters that the known classes do not account for, by the evidence of `ostc-semi`.

Where the labelled rows are a sample of the traffic, a cluster is new if they are scarce in it.
Where they are tidier than the traffic they are scarce everywhere, so a cluster is new only if a
regression can tell it from every known class.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, softmax, xlogy

from bolt_core.arrays import Flags, Floats, Ints
from bolt_encoders.fold_ridge import FoldRidge
from bolt_encoders.pseudo_labels import PseudoLabeller, Signs
from bolt_encoders.trust import Trust, known_share
from bolt_gcd.communities import communities
from bolt_gcd.growth import Growth, overlaps


class Rules(NamedTuple):
    """How clusters are grown, and how the evidence that one is new is weighed."""

    doubt_in_suspicion: float
    #: These three are as in `Growth`.
    own_weight: float
    lean: float
    bias: float
    #: The weights of the labelled rows' scarcity, of the classifier's doubt, and of the overlap
    #: with a known class. A pair is for traffic that shows nothing new as a whole, and that does.
    scarcity: float
    doubt: float
    overlap: tuple[float, float]
    bar: tuple[float, float]
    #: An overlap is set against this much, plus this share of that between the known classes.
    usual_overlap: tuple[float, float]


_OF_A_SAMPLE = Rules(
    doubt_in_suspicion=0.5,
    own_weight=1,
    lean=0.05,
    bias=0.025,
    scarcity=1,
    doubt=4,
    overlap=(3.6, 2.5),
    bar=(6, -1.5),
    usual_overlap=(0.03, 0.6),
)
_OF_TIDY_LABELS = Rules(
    doubt_in_suspicion=2,
    own_weight=2,
    lean=0,
    bias=-0.01,
    scarcity=0,
    doubt=3,
    overlap=(10, 10),
    bar=(0, 0),
    usual_overlap=(0.1, 0),
)
# By how many standard errors the traffic must look unknown for each end of those pairs.
_TRAFFIC_EVIDENCE = (0, 4)
_SUSPECT_QUANTILE, _NEIGHBOURS = 0.6, 10
_TEMPERATURE = 0.08
# The more of the traffic is new, the likelier a row is to be.
_BIAS_IN_NEW_TRAFFIC = 3
_SHARE_DOUBTED, _MOSTLY_NEW = 0.05, 1 / 3
# Labelled rows weigh this much against suspicion and against a cluster, for each unlabelled row.
_AGAINST_SUSPICION, _AGAINST_CLUSTERS, _MOST_WEIGHT = 0.5, 0.3, 5
# A new cluster has at least this many times the rows that the known classes would give it.
_LEAST_EXCESS = 1.5


class Findings(NamedTuple):
    """For each new cluster: its unlabelled rows, those `expected`, and the evidence for it."""

    rows: Floats
    expected: Floats
    #: Above 0, the cluster counts as new.
    score: Floats


@dataclass(frozen=True, eq=False)
class Novelty:
    """How unknown each row looks, in the labelled rows' standard deviations. Those come first.

    `odds` is how many unlabelled rows of the known classes there are for each labelled one.
    """

    ridge: FoldRidge
    labels: Ints
    signs: Signs
    suspicion: Floats
    odds: float
    trust: Trust
    #: Whether the labelled rows are taken for a sample of the traffic.
    is_sample: bool

    @classmethod
    def of(cls, ridge: FoldRidge, labels: Ints, lengths: Floats) -> Self:
        labelled = len(labels)
        signs = PseudoLabeller.of(ridge, labels).learn(np.zeros(0, dtype=np.int64))[1]
        trust = Trust.of(signs, lengths, labelled)
        # Traffic that is mostly new has too few known rows to show how these are written.
        share_known = known_share(signs.doubt, np.arange(len(lengths)) < labelled)
        is_sample = trust.alike >= 0.5 or share_known < _MOSTLY_NEW

        def standard(values: Floats) -> Floats:
            scaled: Floats = (values - values[:labelled].mean()) / (values[:labelled].std() + 1e-6)
            return scaled

        guesses = signs.unknown.copy()
        guesses[:labelled] *= -min(_AGAINST_SUSPICION * (len(lengths) / labelled - 1), _MOST_WEIGHT)
        nearby = standard(ridge.leave_one_out(guesses[:, None])[:, 0])
        suspicion = standard(nearby + _rules(is_sample).doubt_in_suspicion * signs.doubt)
        is_sure = suspicion <= np.median(suspicion[:labelled])
        odds = max(is_sure[labelled:].sum(), 1) / is_sure[:labelled].sum()
        return cls(ridge, labels, signs, suspicion, float(odds), trust, is_sample)

    @property
    def is_doubted(self) -> Flags:
        """Whether the classes support a row less than they do nearly every labelled one."""
        doubt = self.signs.doubt
        return np.greater(doubt, np.quantile(doubt[: len(self.labels)], 1 - _SHARE_DOUBTED))

    def start(self, rows: Floats, grain: float) -> Growth:
        """Clusters to grow from: the communities among the more suspect of these `rows`."""
        rules, own = _rules(self.is_sample), self.suspicion[: len(self.labels)]
        suspects = np.flatnonzero(self.suspicion >= np.quantile(own, _SUSPECT_QUANTILE))
        found = communities(rows[suspects], _NEIGHBOURS, grain)
        new = np.zeros((len(rows), found.max() + 1), dtype=np.float32)
        new[suspects, found] = expit(2 * (self.suspicion[suspects] - 1))
        known = softmax(self.signs.outputs / _TEMPERATURE, axis=1) * (1 - new.sum(axis=1))[:, None]
        share_known = self.odds * len(own) / (len(rows) - len(own))
        return Growth(
            self.ridge,
            self.labels,
            np.hstack([known, new]),
            rules.own_weight,
            against=_AGAINST_CLUSTERS * min(self.odds, _MOST_WEIGHT),
            lean=rules.lean * (self.suspicion.clip(-2, 3)[:, None] - 0.5),
            bias=rules.bias * (1 + _BIAS_IN_NEW_TRAFFIC * (1 - min(share_known, 1)) ** 2),
        )

    def scarcity(self, growth: Growth) -> Floats:
        """The evidence that labelled rows are scarce in each new cluster."""
        own, rows = growth.sizes()
        return scarcity_evidence(rows, own, self.odds)

    def findings(self, growth: Growth) -> Findings:
        rules, known, labelled = _rules(self.is_sample), growth.n_known, len(self.labels)
        columns, (own, rows) = growth.chances.shape[1], growth.sizes()
        doubt = growth.members()[:, labelled:] @ self.signs.doubt[labelled:]
        with_known = (overlaps(growth.confusions()) * (1 - np.eye(columns)))[:, :known].max(axis=1)
        usual = np.average(with_known[:known], weights=np.bincount(self.labels))
        overlap = with_known[known:] / np.dot(rules.usual_overlap, (1, usual))
        weight, bar = (
            np.interp(self.trust.evidence, _TRAFFIC_EVIDENCE, pair)
            for pair in (rules.overlap, rules.bar)
        )
        score = (
            rules.scarcity * scarcity_evidence(rows, own, self.odds)
            + rules.doubt * (doubt / np.maximum(rows, 1) - 1)
            - weight * (overlap - 1)
            - bar
        )
        score[rows <= _LEAST_EXCESS * self.odds * own] = -np.inf
        # Half a row is added, because none among a few labelled rows does not show a rate of 0.
        return Findings(rows, np.minimum((own + 0.5) * self.odds, rows), score)


def scarcity_evidence(unlabelled: Floats, labelled: Floats, odds: float) -> Floats:
    """The binomial log likelihood ratio for so few labelled rows, or 0 if they are not too few."""
    both, chance = np.maximum(unlabelled + labelled, 1), odds / (1 + odds)
    ratio = xlogy(unlabelled, unlabelled / (both * chance))
    ratio += xlogy(labelled, labelled / (both * (1 - chance)))
    return np.where(unlabelled > odds * labelled, ratio, 0)


def _rules(is_sample: bool) -> Rules:
    return _OF_A_SAMPLE if is_sample else _OF_TIDY_LABELS
