"""A rejection threshold, placed by the scores of held-out known texts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from bolt_core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Calibration:
    """A rejection threshold, placed so that a chosen share of known texts is rejected.

    Args:
        known_scores: The scores of texts of known classes that the method has not learned.
        false_reject: The share of new known texts that may be rejected.
        fixed_threshold: A threshold that another rule has placed. No share is then promised.

    Example:
        >>> import numpy as np
        >>> from bolt_core import Calibration
        >>> calibration = Calibration(np.arange(1.0, 10.0), false_reject=0.2)
        >>> calibration.threshold, calibration.at(0.5).threshold
        (8.0, 5.0)
    """

    known_scores: Floats
    false_reject: float
    fixed_threshold: float | None = None

    def at(self, false_reject: float) -> Self:
        """Return the calibration of the same scores for another `false_reject`."""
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
