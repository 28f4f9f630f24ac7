import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

from bolt_core import assert_contract, run
from bolt_encoders.fold_ridge import FoldRidge
from bolt_encoders.vectors import unit
from bolt_gcd.communities import fitting_resolution, louvain, topics
from bolt_gcd.growth import Growth, overlaps
from bolt_gcd.novelty import Novelty, scarcity_evidence

NO_LABELS = np.zeros(0, dtype=np.int64)


def blobs(sizes, rng, width=48, noise=0.1):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    rows = np.eye(width)[labels] + rng.normal(scale=noise, size=(len(labels), width))
    return unit(rows).astype(np.float32), labels


def two_triangles():
    """Nodes 0 to 2 and 3 to 5, with one link from 2 to 3."""
    links = np.zeros((6, 6), dtype=np.float32)
    links[[0, 0, 1, 3, 3, 4, 2], [1, 2, 2, 4, 5, 5, 3]] = 1
    return csr_array(links + links.T)


@pytest.mark.parametrize(
    ("resolution", "expected"), [(0.2, [0] * 6), (1, [0, 0, 0, 1, 1, 1]), (9, range(6))]
)
def test_louvain_by_hand(resolution, expected):
    # Joining the triangles gains 1/7 of the links and costs resolution / 2: it pays below 2/7.
    assert adjusted_rand_score(list(expected), louvain(two_triangles(), resolution)) == 1


def test_louvain_takes_heavy_nodes_without_other_links():
    links = csr_array(np.diag([1e6, 1e6]).astype(np.float32))
    assert louvain(links, 1).tolist() == [0, 1]


def test_the_fitting_resolution_by_hand():
    # 6 of 7 links are inside, against 1/2 by chance: 12/7 within, and 2/7 across.
    expected = (10 / 7) / np.log(6) * (6 / 7) ** 2
    assert fitting_resolution(two_triangles(), np.repeat([0, 1], 3)) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_topics_keep_their_own_sizes(seed):
    rows, labels = blobs([120, 100, 80, 60, 60, 40, 30, 20], np.random.default_rng(seed))
    assert adjusted_rand_score(labels, topics(rows, 1)) > 0.9


def test_scarcity_by_hand():
    evidence = scarcity_evidence(np.array([10.0, 6, 4, 0]), np.array([0.0, 1, 2, 0]), odds=2)
    second = 6 * np.log((6 / 7) / (2 / 3)) + np.log((1 / 7) / (1 / 3))
    assert evidence == pytest.approx([10 * np.log(1.5), second, 0, 0])


def test_overlaps_by_hand():
    assert overlaps(np.array([[4.0, 3], [3, 9]])).tolist() == [[1, 0.5], [0.5, 1]]


def test_growth_completes_a_topic_and_joins_its_halves():
    rows, labels = blobs([60, 60, 60], np.random.default_rng(0))
    start = np.zeros((180, 4), dtype=np.float32)
    start[:10, 0] = start[60:90, 1] = start[90:120, 2] = start[120:, 3] = 1
    growth = Growth(FoldRidge.of(rows, 0.8), NO_LABELS, start).grown().grown()
    assert (growth.choice[:60] == 0).all()
    assert adjusted_rand_score(labels, growth.merged(0.35, 4).choice) == 1
    assert [growth.merged(1, most).n_new for most in (4, 2)] == [4, 2]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("new_rows", [0, 40])
def test_only_a_class_without_labels_is_new(seed, new_rows):
    rng = np.random.default_rng(seed)
    labelled, labels = blobs([120, 60, 30, 30], rng)
    traffic, truth = blobs([240, 120, 60, 60, new_rows], rng)
    rows = np.vstack([labelled, traffic])
    novelty = Novelty.of(FoldRidge.of(rows, 0.8), labels, np.ones(len(rows)))
    growth = novelty.start(rows, 1).grown().merged(0.35, 99).grown()
    findings = novelty.findings(growth)
    new = 4 + np.flatnonzero(findings.score > 0)
    assert novelty.is_sample
    assert np.array_equal(np.isin(growth.choice[len(labels) :], new), truth == 4)
    assert (findings.expected[new - 4] < 3).all()


def test_the_contract():
    assert_contract("gcd-open", encoder="tfidf")


def test_the_benchmark_scores_it(easy_dataset):
    options = {"encoder": "tfidf", "kcr": 0.5, "lar": 0.5}
    assert run(easy_dataset, "gcd-open", **options).metrics["acc"] > 90
