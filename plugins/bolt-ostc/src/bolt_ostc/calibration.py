"""What the methods that place a threshold by a false-rejection budget share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bolt_core.arrays import Floats
from bolt_core.encoder import S
from bolt_core.method import CalibratedMethod
from bolt_encoders.training.options import LEAST_DEV_ROWS
from bolt_ostc.migrations import to_format_2


class BudgetedMethod(CalibratedMethod[S]):
    """A calibrated method whose budget is its setting `false-reject`."""

    def migrate(self, stored: dict[str, Any]) -> None:
        if self.model_format < 2:
            to_format_2(stored, self.settings.as_dict(), self.details)


def calibration_scores(
    dev_scores: Floats, training_scores: Callable[[], Floats], details: dict[str, Any]
) -> Floats:
    """The known scores that place a threshold: dev's, and training's too if those are few."""
    is_enough = len(dev_scores) >= LEAST_DEV_ROWS
    details["threshold-from"] = "dev" if is_enough else "dev and train"
    return dev_scores if is_enough else np.concatenate([dev_scores, training_scores()])
