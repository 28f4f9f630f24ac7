"""What the migrations of both tasks share."""

from typing import Any

from bolt_core.method import UNMARKED_FORMAT

Json = dict[str, Any]


def parts_to_format_2(blend: Json, regression: Json | None) -> None:
    """Rename the fields of a stored `Blend` and `KernelRidge`."""
    blend["ngram_weight"] = blend.pop("wording_share")
    if regression is not None:
        regression["support_radius"] = regression.pop("reach")


def as_fitted(stored: Json, setting: float, default: float | None, earlier_default: float) -> float:
    """Unmarked files record no settings, so a default stands for the default of their time."""
    is_unmarked = stored["format"] == UNMARKED_FORMAT
    return earlier_default if is_unmarked and setting == default else setting
