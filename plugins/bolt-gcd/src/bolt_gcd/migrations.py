"""Converts what older model formats stored. Each function changes a method's JSON in place."""

from bolt_encoders.migrations import Json, as_fitted, parts_to_format_2
from bolt_gcd.options import FastSettings


def to_format_2(stored: Json, settings: FastSettings) -> None:
    """Rename the parts of `gcd-fast`, and keep the weight that its known classes' support had."""
    regression = stored["regression_"]
    parts_to_format_2(stored["space_"]["blend"], regression)
    if regression is not None and settings.support:
        fitted = as_fitted(stored, settings.support, type(settings)().support, earlier_default=0.8)
        regression["weights"] = regression["weights"] * (fitted / settings.support)
