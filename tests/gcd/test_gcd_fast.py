import numpy as np
import pytest

from bolt_core import NONE, Access, assert_contract, create_method, load_dataset, run
from bolt_core.building import method_spec
from bolt_core.protocol import Protocol, make_split
from bolt_encoders.vectors import unit
from bolt_gcd.balancing import balanced_kmeans
from bolt_gcd.centroid_method import match_centres
from bolt_gcd.class_count import count_from_features
from bolt_gcd.ward import agglomerate


def blobs(sizes, spread=0.08):
    rng = np.random.default_rng(0)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    rows = unit(rng.normal(size=(len(sizes), 32)))[truth] + spread * rng.normal(
        size=(len(truth), 32)
    )
    return unit(rows.astype(np.float32)), truth


@pytest.mark.parametrize("method", ["gcd-fast", "kmeans"])
def test_contract(method):
    assert_contract(method, encoder="tfidf")


@pytest.mark.slow
def test_gcd_fast_beats_the_floor():
    # On one fold, k-means moves by ten points with the seed or a CPU's rounding.
    fast, floor = (
        np.mean([run("demo", method, fold=fold).metrics["acc"] for fold in range(5)])
        for method in ("gcd-fast", "kmeans")
    )
    assert fast > floor + 5


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gcd-fast", "kmeans"])
def test_every_known_class_has_one_cluster(name):
    split = make_split(
        load_dataset("demo"), Protocol(0.5, 0.5), {Access.UNLABELLED, Access.CLASS_COUNT}
    )
    method = create_method(method_spec(name))
    method.fit(split.training)
    for answer in (method.predict(split.texts), method.recluster(split.texts)):
        known = dict(zip(answer.cluster.tolist(), answer.known.tolist(), strict=True))
        assert sorted(known.values()) == [NONE] * 6 + list(range(6))


def test_ward_by_hand():
    rows = np.array([[0], [1], [10], [14]], dtype=np.float32)
    free = list(agglomerate(rows, np.arange(4)))
    assert [level.cost for level in free] == [0.5, 8, 11.5**2, np.inf]
    # Kept apart, the first two can only take in the others.
    assert list(agglomerate(rows, np.arange(4), apart=2))[-1].owner.tolist() == [0, 1, 1, 1]


@pytest.mark.parametrize("labelled_classes", [0, 4])
def test_the_class_count_of_clear_clusters(labelled_classes):
    rows, truth = blobs([60] * 9)
    labels = np.where((truth < labelled_classes) & (np.arange(len(truth)) % 6 == 0), truth, NONE)
    assert count_from_features(rows, labels, seed=0, most=None) == 9


def test_skewed_classes_are_not_forced_to_one_size():
    rows, truth = blobs([400, 100, 20, 10])
    labels = np.where((truth < 3) & (np.arange(len(truth)) % 10 == 0), truth, NONE)
    assert np.array_equal(balanced_kmeans(rows, labels, truth, balance=1.0), truth)


def test_matching_a_three_cycle():
    assert match_centres(np.eye(4)[[1, 2, 0, 3]], np.eye(4)[:3]).tolist() == [1, 2, 0, NONE]
