import numpy as np
import pytest

from bolt_core import NONE
from bolt_encoders.vectors import unit
from bolt_workflow import discover
from bolt_workflow.discovery import sorting
from bolt_workflow.discovery.shortcut import Shortcut
from bolt_workflow.discovery.stored import StoredDiscovery
from bolt_workflow.discovery.tree import Tree


def at_angles(degrees):
    radians = np.radians(degrees)
    return unit(np.column_stack([np.cos(radians), np.sin(radians)])).astype(np.float32)


def table(rows):
    return {"text": [text for text, _ in rows], "label": [label for _, label in rows]}


def test_a_cluster_is_cut_at_its_gap_and_reaches_its_nearest_outsiders():
    # Cluster 7 has two groups around 0 degrees. Half of its size is 5, and only 2 rows are close.
    vectors = at_angles([*range(-12, -7), *range(8, 13), 20, 30, 90, 120])
    clusters = np.array([7] * 10 + [0, NONE, 0, 0])
    tree = Tree.of(vectors, clusters, [7])
    branches = tree.branches(vectors, clusters).tolist()
    assert branches in ([2] * 5 + [3] * 5 + [1] * 4, [3] * 5 + [2] * 5 + [1] * 4)
    assert tree.near(vectors, clusters).tolist() == [NONE] * 10 + [7, 7, NONE, NONE]


def test_halves_add_up_and_are_stored(demo, tmp_path):
    found = discover(
        [text for text, _ in demo.train], encoder="tfidf", classes=3, out=tmp_path / "f"
    )
    stored = StoredDiscovery.open(tmp_path / "f")
    assert stored.parts == found.parts
    every = [*found.clusters, *(half for two in found.parts.values() for half in two)]
    sizes = {each.cluster: each.size for each in every}
    assert len(sizes) == len({each.name for each in every}) == len(every) > 9
    for whole, halves in found.parts.items():
        assert sum(half.size for half in halves) == sizes[whole]
    for id_ in sizes.keys() - found.parts.keys():
        assert sum(n for placed, n in stored.placed().items() if placed.part == id_) == sizes[id_]


@pytest.mark.slow
def test_evidence_is_in_words_and_another_method_keeps_its_answers(demo):
    texts, labelled = [text for text, _ in demo.test + demo.dev], table(demo.labelled)
    best = discover(texts, labeled=labelled).new_clusters[0]
    expected = max(round(best.size / best.novelty), 1)
    assert best.evidence == f"{best.size} messages, where about {expected} would be expected"
    assert expected < best.size / 2

    other = discover(texts, labeled=labelled, method="kmeans", classes=12, min_size=1)
    assert other.rows["unassigned"] == 0
    assert [cluster.evidence for cluster in other.new_clusters] == [""] * 3


@pytest.mark.slow
def test_class_names_serve_as_labels(demo):
    rows = [row for row in demo.train if row[1] in ("sign_in_problem", "discount_code")]
    recipes = [
        f"{opening} {dish}?"
        for opening in ("How long should I bake", "Which spices go in", "Can I freeze leftover")
        for dish in ("lasagne", "banana bread", "roast chicken", "vegetable curry", "apple pie")
    ]
    names = {"label": ["sign_in_problem", "discount_code"]}
    found = discover([text for text, _ in rows] + recipes, labeled=names).assignments()
    assert all(row["is_new"] for row in found[len(rows) :])
    pairs = zip(found, rows, strict=False)
    assert np.mean([row["cluster_name"] == label for row, (_, label) in pairs]) > 0.7


def made_up(count, rng):
    topics = rng.integers(4, size=count)
    words = [
        [f"{'abcd'[t] * 3}{'klmnopqrstuvwxyz'[w] * 2}" for w in rng.choice(16, 5)] for t in topics
    ]
    return [" ".join(each) for each in words], topics


def test_a_student_is_used_only_where_it_agrees():
    rng = np.random.default_rng(0)
    (texts, topics), (others, truth) = made_up(300, rng), made_up(100, rng)
    vectors = np.eye(4, dtype=np.float32)[topics]
    is_sure, ids, rough = Shortcut.learn(texts, topics - 1, vectors)([*others, "something else"])
    assert is_sure[:-1].mean() > 0.5
    assert not is_sure[-1]
    assert ids.tolist() == (truth - 1)[is_sure[:-1]].tolist() == (rough.argmax(axis=1) - 1).tolist()
    assert Shortcut.learn(texts, rng.permutation(topics), vectors) is None


@pytest.mark.slow
def test_a_large_file_is_mostly_placed_by_the_student(monkeypatch):
    texts, _ = made_up(900, np.random.default_rng(1))
    monkeypatch.setattr("bolt_workflow.discovery.traffic._MOST_SAMPLED", 400)
    direct = discover(texts, classes=4).cluster
    placed, call = [], Shortcut.__call__
    monkeypatch.setattr(sorting, "_LEAST_FOR_A_STUDENT", 100)
    monkeypatch.setattr(Shortcut, "__call__", lambda *a: placed.append(call(*a)) or placed[-1])
    quick = discover(texts, classes=4).cluster
    assert placed[0][0].mean() > 0.5
    assert len(set(zip(direct.tolist(), quick.tolist(), strict=True))) == 4
