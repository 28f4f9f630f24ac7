import csv
from types import SimpleNamespace

import numpy as np
import pytest

from bolt_datasets import open_table
from bolt_workflow import Cluster, Discovery
from bolt_workflow.discovery.stored import Topic
from bolt_workflow.discovery.timeline import Timeline

CLASSES = ["billing", "delivery"]


@pytest.fixture
def make_discovery(tmp_path):
    """Writes a folder from lists of texts: the two known classes, then new clusters 2, 3…"""

    def make(*groups, classes=CLASSES, days=None):
        names = [*classes, *(f"topic {id_}" for id_ in range(2, len(groups)))]
        clusters = [
            Cluster(
                id_, id_ > 1, len(texts), names[id_], texts[:1], "", classes[0], 3, texts[:1], []
            )
            for id_, texts in enumerate(groups)
        ]
        topics = [Topic(c.cluster, c.name, c.is_new, False, c.size, 0.1, []) for c in clusters]
        points = [(c.cluster / len(groups), 0.5, c.cluster, c.typical[0]) for c in clusters]
        ids = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        table = open_table([text for texts in groups for text in texts])
        timeline = days and Timeline.of(days, ids)
        made_with = {"previous": None}
        found = Discovery(clusters, ids, classes, made_with, topics, points, table, None, timeline)
        found.save(tmp_path / "found")
        return tmp_path / "found"

    return make


@pytest.fixture(scope="session")
def sheet():
    """Reads and writes CSV as another program would, with no guard against formulas."""

    def read(path):
        with path.open(newline="", encoding="utf-8-sig") as stream:
            return list(csv.DictReader(stream))

    def write(path, rows, header=("text", "label")):
        with path.open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream).writerows([header, *rows])
        return path

    def decide(folder, *rows):
        write(folder / "decisions.csv", rows, ("cluster", "decision", "name", "into", "text"))

    return SimpleNamespace(read=read, write=write, decide=decide)
