import csv
from types import SimpleNamespace

import numpy as np
import pytest

from bolt_core import MethodSpec, Settings, create_encoder, load_dataset
from bolt_core.calibration import Calibration
from bolt_core.method import CalibratedMethod
from bolt_core.model_folder import SavedModel
from bolt_core.predictions import OpenSetPrediction
from bolt_workflow import Classifier


@pytest.fixture(scope="session")
def demo():
    """The demo's rows, with the last nine classes known."""

    data = load_dataset("demo")
    train, dev, test = (
        list(zip(p.texts, p.labels, strict=True)) for p in (data.train, data.dev, data.test)
    )
    known, hidden = data.classes[3:], data.classes[:3]
    labelled = [row for row in train if row[1] in known]
    return SimpleNamespace(
        train=train, dev=dev, test=test, known=known, hidden=hidden, labelled=labelled
    )


@pytest.fixture(scope="session")
def write_csv():
    def write(path, rows, header=("text", "label")):
        with path.open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream).writerows([header, *rows])
        return path

    return write


@pytest.fixture(scope="session")
def read_csv():
    def read(path):
        with path.open(newline="", encoding="utf-8-sig") as stream:
            return list(csv.DictReader(stream))

    return read


class Scripted(CalibratedMethod):
    """Reads its answer from the text: "b 0.3 0.8" has the class b, that score and confidence."""

    calibration_ = Calibration(np.arange(1, 10) / 10, false_reject=0.1)

    def fit(self, data): ...

    def predict(self, texts):
        rows = [text.split() if " " in text else ["a", 0, 1] for text in texts]
        nearest = np.array(["abc".index(row[0]) for row in rows])
        score, confidence = np.array([row[1:3] for row in rows], dtype=float).T
        chances = np.array([[0.6, 0.3, 0.1], [0.1, 0.6, 0.3], [0.0, 0.0, 1.0]])[nearest]
        is_unknown = score > self.calibration_.threshold
        return OpenSetPrediction(nearest, is_unknown, score, chances, chances, confidence)


@pytest.fixture
def scripted():
    """A classifier whose answers a test can choose. It rejects a score above 0.9."""
    spec = MethodSpec(name="scripted", task="ostc", summary="", target=Scripted)
    notes = {"nonsense": {"needs_letters": True}, "text_columns": ["text"]}
    return Classifier(SavedModel(spec, Scripted(Settings(), create_encoder("tfidf")), "abc", notes))
