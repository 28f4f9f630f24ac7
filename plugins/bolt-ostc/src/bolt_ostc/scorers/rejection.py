"""From a score to a decision."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bolt_core.arrays import Floats
from bolt_core.predictions import OpenSetPrediction
from bolt_encoders.training.options import LEAST_DEV_ROWS


def calibration_scores(
    dev_scores: Floats, training_scores: Callable[[], Floats], details: dict[str, Any]
) -> Floats:
    """The known scores that place a threshold: dev's, and training's too if those are few."""
    is_enough = len(dev_scores) >= LEAST_DEV_ROWS
    details["threshold-from"] = "dev" if is_enough else "dev and train"
    return dev_scores if is_enough else np.concatenate([dev_scores, training_scores()])


def reject_or_argmax(logits: Floats, scores: Floats, threshold: float) -> OpenSetPrediction:
    return OpenSetPrediction(logits.argmax(axis=1), scores > threshold, scores, logits)
