"""A rejection threshold, placed by the scores of held-out known texts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from bolt_core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Calibration:
    """The scores of known texts that a method has not learned, and the share it may reject.

    With `fixed_threshold`, another rule has placed the threshold, and no share is promised.
    """

    known_scores: Floats
    false_reject: float
    fixed_threshold: float | None = None

    def at(self, false_reject: float) -> Self:
        """The same scores under another budget."""
        return replace(self, false_reject=false_reject, fixed_threshold=None)

    @cached_property
    def threshold(self) -> float:
        """The score that a new known text exceeds with probability `false_reject`.

        A new score falls above the k-th lowest of n with probability 1 - k / (n + 1), which is
        the Weibull plotting position. The usual quantile would reject too much when n is small.
        """
        if self.fixed_threshold is not None:
            return self.fixed_threshold
        if self.false_reject == 0:
            return float(np.finfo(np.float32).max)
        return float(np.quantile(self.known_scores, 1 - self.false_reject, method="weibull"))
