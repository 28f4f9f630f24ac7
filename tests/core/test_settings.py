from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest

from bolt_core import BoltError, Settings, setting


@dataclass(frozen=True)
class Example(Settings):
    false_reject: float = setting(0.1, "A share.", at_least=0, below=1)
    epochs: int | None = setting(None, "A count.", at_least=1)
    rule: Literal["quantile", "best-mcc"] = "quantile"
    shuffle: bool = True


def test_text_becomes_typed_values():
    parsed = Example.parse({"false-reject": "0.25", "epochs": "3", "shuffle": "False"})
    assert parsed == Example(0.25, 3, "quantile", False)


def test_values_survive_a_round_trip_in_either_spelling():
    settings = Example.parse({"false_reject": np.float32(0.5), "epochs": np.int64(2)})
    assert settings.as_dict() == {
        "false-reject": 0.5,
        "epochs": 2,
        "rule": "quantile",
        "shuffle": True,
    }
    assert Example.parse(settings.as_dict()) == settings


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"false-rejct": 0.1}, "Did you mean 'false-reject'"),
        ({"false-reject": "5"}, "at least 0 and below 1, not 5"),
        ({"false-reject": "nan"}, "must be a number"),
        ({"false-reject": None}, "must be a number"),
        ({"epochs": 2.5}, "must be a whole number"),
        ({"epochs": True}, "must be a whole number"),
        ({"shuffle": "maybe"}, "true or false"),
        ({"rule": "best_mcc"}, "Did you mean 'best-mcc'"),
    ],
)
def test_bad_values_are_explained(values, message):
    with pytest.raises(BoltError, match=message):
        Example.parse(values)
