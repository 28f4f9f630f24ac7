"""How far what was learned from unlabelled traffic can be trusted.

It helps where the traffic holds unknown texts and is otherwise like the labelled rows. Where those
are tidier than the traffic, it takes every untidy text for an unknown one.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bolt_core.arrays import Flags, Floats
from bolt_encoders.pseudo_labels import Signs

_EVIDENCE_FOR_FULL_TRUST = 2.0
_SHIFT_WITH_FULL_TRUST, _SHIFT_WITH_NO_TRUST = 0.1, 0.2
# The labelled rows' surer shares that are compared. Scarcity marks doubtful unknowns rightly.
_SURE_FOR_SCARCITY, _SURE_FOR_LENGTH = 0.5, 0.8


@dataclass(frozen=True)
class Trust:
    """Two tests of the traffic against the labelled rows.

    `evidence` is by how many standard errors it looks more unknown. `shift` is about the share of
    it that is surely of known classes, and can still be told from the labelled rows.
    """

    evidence: float
    shift: float

    @classmethod
    def of(cls, signs: Signs, lengths: Floats, labelled: int) -> Self:
        own, others = signs.unknown[:labelled], signs.unknown[labelled:]
        error = np.sqrt(own.var() * (1 / len(own) + 1 / len(others))) + 1e-9
        # Some classes are wordier than others, so a text's length is set against its class's.
        logs, classes = np.log1p(lengths), signs.outputs.argmax(axis=1)
        logs -= np.bincount(classes, logs)[classes] / np.bincount(classes)[classes]
        shifts = (
            _lead(signs.scarcity, signs.doubt, labelled, _SURE_FOR_SCARCITY),
            abs(_lead(logs, signs.doubt, labelled, _SURE_FOR_LENGTH)),
        )
        return cls(float((others.mean() - own.mean()) / error), max(shifts))

    @property
    def alike(self) -> float:
        """How far the labelled rows pass for a sample of the traffic, from 0 to 1."""
        return float(np.interp(self.shift, (_SHIFT_WITH_FULL_TRUST, _SHIFT_WITH_NO_TRUST), (1, 0)))

    @property
    def share(self) -> float:
        """From 0 for none to 1 for full trust."""
        return float(self.alike * np.clip(self.evidence / _EVIDENCE_FOR_FULL_TRUST, 0, 1))


def known_share(doubt: Floats, is_labelled: Flags) -> float:
    """About how much of the traffic is known: half of such rows are as sure as a labelled one."""
    return 2 * float(np.mean(doubt[~is_labelled] < np.median(doubt[is_labelled])))


def _lead(values: Floats, doubt: Floats, labelled: int, sure: float) -> float:
    """How much higher the sure unlabelled rows' values rank than the sure labelled rows'.

    It is their rank-biserial correlation, times the share of the traffic that is of known classes.
    """
    is_sure = doubt <= np.quantile(doubt[:labelled], sure)
    own = np.sort(values[:labelled][is_sure[:labelled]])
    others = values[labelled:][is_sure[labelled:]]
    ranks = np.searchsorted(own, others, "left") + np.searchsorted(own, others, "right")
    return float((ranks / len(own) - 1).sum() / sure / (len(values) - labelled))
