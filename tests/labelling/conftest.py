import csv

import pytest

from bolt_core import load_dataset
from bolt_datasets import open_table
from bolt_workflow.examples import Examples, read_examples
from bolt_workflow.labelling.labelling import open_session
from bolt_workflow.labelling.sheet import Sheet


@pytest.fixture(scope="session")
def truth():
    """The label of each of the demo's texts."""
    data = load_dataset("demo")
    parts = (data.train, data.dev, data.test)
    return {t: label for part in parts for t, label in zip(part.texts, part.labels, strict=True)}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "labels.csv"


@pytest.fixture
def start(out):
    """Starts or resumes a session on an inbox, with an encoder that needs no download."""

    def session(inbox, labeled=None, seed=0):
        given = Examples() if labeled is None else read_examples(labeled)
        return open_session(open_table(inbox), given, Sheet(out, ()), "tfidf", seed)

    return session


@pytest.fixture
def saved(out):
    """The named columns of the file of labels, as another program reads them."""

    def read(*columns):
        if not out.exists():
            return []
        with out.open(newline="", encoding="utf-8-sig") as stream:
            rows = [tuple(row[name] for name in columns) for row in csv.DictReader(stream)]
        return rows if len(columns) > 1 else [cell for (cell,) in rows]

    return read


@pytest.fixture(scope="session")
def answer():
    """Answers so many questions of a session truly, and gives them."""

    def answer_truly(session, truth, count):
        asked = []
        for _ in range(count):
            asked.append(question := session.question())
            session.answer(question, truth[question.text])
        return asked

    return answer_truly
