"""Converts what older model formats stored. Each function changes a method's JSON in place."""

from typing import Any

Json = dict[str, Any]


def to_format_2(stored: Json, settings: Json, details: Json) -> None:
    """Gather the threshold's fields into a `Calibration`, and the ridge's into a classifier."""
    is_fixed = details.get("calibrated") is False or details.get("threshold-from") == "test"
    stored["calibration_"] = {
        "known_scores": stored["known_scores_"],
        "false_reject": settings["false-reject"],
        "fixed_threshold": stored["threshold_"] if is_fixed else stored.get("best_threshold_"),
    }
    if "blend_" in stored:
        stored["blend_"]["ngram_weight"] = stored["blend_"].pop("wording_share")
        stored["regression_"]["support_radius"] = stored["regression_"].pop("reach")
        parts = ("blend", "regression", "scales", "nearness")
        stored["classifier_"] = {part: stored[f"{part}_"] for part in parts}
        # Its one regression read vectors and n-grams together, and has no other expert beside it.
        stored["classifier_"] |= {"ngrams": None, "layers": None, "score_power": 1.1}
        stored["classifier_"]["nearness_weight"] = settings["nearness"]
