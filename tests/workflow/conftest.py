import csv
from types import SimpleNamespace

import pytest

from bolt_core import load_dataset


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
