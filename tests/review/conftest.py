import csv
from dataclasses import replace
from itertools import starmap
from types import SimpleNamespace

import numpy as np
import pytest

from bolt_datasets import open_table
from bolt_workflow import Cluster, Discovery
from bolt_workflow.discovery.stored import NEAR, PART, Topic
from bolt_workflow.discovery.timeline import Timeline

CLASSES = ["billing", "delivery"]


@pytest.fixture
def make_discovery(tmp_path, sheet):
    """Writes a folder from lists of texts: the two known classes, then new clusters 2, 3…

    `halves` maps a cluster's id to its halves' ids and texts, and `near` a text to a cluster.
    """

    def make(*groups, classes=CLASSES, days=None, halves=(), near=()):
        def cluster(id_, texts):
            name = f"topic {id_}" if id_ > 1 else classes[id_]
            made = Cluster(
                id_, id_ > 1, len(texts), name, texts[:1], "", classes[0], 3, texts[:1], []
            )
            evidence = f"{len(texts)} messages, where about 1 would be expected"
            return replace(made, evidence=evidence) if halves else made

        clusters = list(starmap(cluster, enumerate(groups)))
        topics = [Topic(c.cluster, c.name, c.is_new, False, c.size, 0.1, []) for c in clusters]
        points = [(c.cluster / len(groups), 0.5, c.cluster, c.typical[0]) for c in clusters]
        ids = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        rows = [text for texts in groups for text in texts]
        halves, near = dict(halves), dict(near)
        part = {
            text: id_ for two in halves.values() for id_, texts in two.items() for text in texts
        }
        table = open_table(sheet.write(tmp_path / "inbox.csv", zip(rows), ["text"]))
        Discovery(
            *(clusters, ids, classes, {"previous": None}, topics, points, table),
            timeline=days and Timeline.of(days, ids),
            parts={id_: list(starmap(cluster, two.items())) for id_, two in halves.items()},
            tree={
                column: np.array([id_of.get(text, -1) for text in rows])
                for column, id_of in ((PART, part), (NEAR, near))
            },
        ).save(tmp_path / "found")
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
