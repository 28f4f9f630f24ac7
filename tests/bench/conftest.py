import sys
from pathlib import Path

import pytest

TOY = """
import os
import sys
import time
from dataclasses import dataclass

import numpy as np

from bolt_core import OpenSetPrediction, OstcMethod, Settings, setting

CUT = 9
HOARD = sys.__dict__.setdefault("hoard", [])


@dataclass(frozen=True)
class ToySettings(Settings):
    fault: str = setting("", "How to go wrong.")
    pause: float = setting(0.0, "Seconds to take.")


class Toy(OstcMethod[ToySettings]):
    default_encoder = "tfidf"

    def fit(self, data):
        print("chatter")
        self.n_known = data.n_known
        self.details = {"process": os.getpid(), "run": time.time_ns(), "rows": np.int64(3)}
        self.details["gpu"] = os.environ.get("CUDA_VISIBLE_DEVICES")
        time.sleep(self.settings.pause)
        if self.settings.fault == "raise":
            raise ValueError("no good")
        if self.settings.fault == "die":
            os._exit(9)
        if self.settings.fault == "grow":
            HOARD.append(np.ones(50_000_000))

    def predict(self, texts):
        score = np.array([len(text.split()) for text in texts], dtype=float)
        nearest = np.random.default_rng(self.seed).integers(self.n_known, size=len(texts))
        return OpenSetPrediction(nearest, score > CUT, score)


def unrelated():
    return 1
"""


@pytest.fixture
def toy(tmp_path):
    """A file with a method that takes no time."""
    file = tmp_path / "toy.py"
    file.write_text(TOY)
    return file


@pytest.fixture
def command(toy, tmp_path):
    bolt = Path(sys.executable).with_name("bolt")
    return [bolt, "bench", "-m", toy, "-o", tmp_path / "runs", "--json"]
