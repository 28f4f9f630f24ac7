"""Converts what older model formats stored. Each function changes a method's JSON in place."""

from bolt_core.method import UNMARKED_FORMAT
from bolt_encoders.migrations import Json, as_fitted, parts_to_format_2
from bolt_ostc.options import FastSettings, TunedSettings


def to_format_2(stored: Json, settings: Json, details: Json) -> None:
    """Gather the threshold's fields into a `Calibration`, and the ridge's into a classifier."""
    is_fixed = (
        details.get("calibrated") is False
        or details.get("threshold-from") == "test"
        # Without the details, nothing says that the budget placed the threshold.
        or (stored["format"] == UNMARKED_FORMAT and "threshold_" in stored)
    )
    stored["calibration_"] = {
        "known_scores": stored["known_scores_"],
        "false_reject": settings["false-reject"],
        "fixed_threshold": stored["threshold_"] if is_fixed else stored.get("best_threshold_"),
    }
    if "blend_" in stored:
        parts_to_format_2(stored["blend_"], stored["regression_"])
        parts = ("blend", "regression", "scales", "nearness")
        stored["classifier_"] = {part: stored[f"{part}_"] for part in parts}
        # Its one regression read vectors and n-grams together, and has no other expert beside it.
        stored["classifier_"] |= {"ngrams": None, "layers": None, "score_power": 1.1}
        defaults, earlier = (TunedSettings(), 0.6) if "tuning_" in stored else (FastSettings(), 0)
        weight = as_fitted(stored, settings["nearness"], defaults.nearness, earlier)
        stored["classifier_"]["nearness_weight"] = weight if stored["nearness_"] else 0
