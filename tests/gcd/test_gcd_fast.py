from unittest import mock

import numpy as np
import pytest

from bolt_core import (
    NONE,
    Access,
    assert_contract,
    create_encoder,
    create_method,
    load_dataset,
    run,
)
from bolt_core.building import method_spec
from bolt_core.protocol import Protocol, make_split
from bolt_encoders.features import featurise
from bolt_encoders.neighbours import neighbour_walk
from bolt_encoders.preparing.preparation import Preparation
from bolt_encoders.vectors import unit
from bolt_gcd.balancing import balanced_kmeans, cosines_to_others
from bolt_gcd.centroid_method import match_centres
from bolt_gcd.class_count import count_from_features
from bolt_gcd.sizes import ClassSizes, share_known_of_sample
from bolt_gcd.space import Space
from bolt_gcd.starts import consensus_start, known_or_new, ward_start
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


@pytest.mark.parametrize(("classes", "width"), [(0, 256), (128, 256), (200, 400), (1000, 512)])
def test_many_classes_get_a_wider_space(classes, width):
    rows, encoder = load_dataset("demo"), create_encoder("tfidf")
    texts = [*rows.train.texts, *rows.dev.texts, *rows.test.texts]
    encoder.fit(texts)
    features = featurise(texts, encoder, Preparation())
    assert Space.fit(features, 0.4, 0, classes)(features).shape == (600, width)


@pytest.mark.parametrize(("settings", "weight"), [({}, 0.4), ({"opening": 0}, 0)])
def test_a_saved_method_reads_openings_as_it_learned_to(settings, weight, tmp_path):
    split = make_split(load_dataset("demo"), Protocol(0.5, 0.5), {Access.UNLABELLED})
    method = create_method(method_spec("gcd-fast"), "tfidf", settings)
    method.fit(split.training)
    method.save(tmp_path)
    loaded = create_method(method_spec("gcd-fast"), method.encoder)
    loaded.load(tmp_path)
    long = [" ".join(split.texts[:10])]
    expected = featurise(long, method.encoder, Preparation(opening=weight)).vectors
    np.testing.assert_allclose(loaded.features(long).vectors, expected, atol=1e-6)


def test_ward_by_hand():
    rows = np.array([[0], [1], [10], [14]], dtype=np.float32)
    free = list(agglomerate(rows, np.arange(4)))
    assert [level.cost for level in free] == [0.5, 8, 11.5**2, np.inf]
    # With the square of each size charged, joining a and b rows costs 2ab more.
    charged = agglomerate(rows, np.arange(4), np.square)
    assert [level.cost for level in charged] == [2.5, 10, 11.5**2 + 8, np.inf]


@pytest.mark.parametrize("labelled_classes", [0, 4])
def test_the_class_count_of_clear_clusters(labelled_classes):
    rows, truth = blobs([60] * 9)
    labels = np.where((truth < labelled_classes) & (np.arange(len(truth)) % 6 == 0), truth, NONE)
    assert count_from_features(rows, labels, seed=0, most=None) == 9


def test_skewed_classes_are_not_forced_to_one_size():
    rows, truth = blobs([400, 100, 20, 10])
    labels = np.where((truth < 3) & (np.arange(len(truth)) % 10 == 0), truth, NONE)
    sizes = ClassSizes.of(labels, 4, share_known=468 / 478, is_sample=True)
    assert np.array_equal(balanced_kmeans(rows, labels, truth, sizes, balance=1.0), truth)


def test_expected_sizes_by_hand():
    labels = np.repeat([0, 1, NONE], [10, 30, 200])
    sizes = ClassSizes.of(labels, 4, share_known=0.4, is_sample=True)
    # The new clusters share 120 rows as the known sizes' quartiles do, 15 to 25, by their ranks.
    clusters = np.repeat([0, 1, 2, 3], [30, 90, 100, 20])
    np.testing.assert_allclose(sizes.expected(clusters), [20, 60, 75, 45])
    spread = np.log(3) ** 2 / 2
    np.testing.assert_allclose(sizes.variances(), [0.075, (0.05 + 1 / 30) / 2, spread, spread])


# No more than 98% of the known rows are ever taken to be labelled.
@pytest.mark.parametrize(("every", "share"), [(1, 520 / 49 / 400), (2, 260 / 660), (5, 416 / 816)])
def test_the_known_share_of_skewed_classes_is_read_from_neighbours(every, share):
    truth = np.repeat(np.arange(5), [400, 100, 20, 300, 100])
    labels = np.where((truth < 3) & (np.arange(len(truth)) % every == 0), truth, NONE)
    # Any ten rows in a run hold the true share of labels.
    neighbours = np.arange(520).reshape(-1, 10)
    assert share_known_of_sample(labels, 5, neighbours) == pytest.approx(share, abs=0.02)


@pytest.mark.parametrize("starts", [1, 3])
def test_a_start_finds_each_new_class_and_leaves_the_known_ones(starts):
    rows, truth = blobs([50] * 7)
    labels = np.where((truth < 2) & (np.arange(len(truth)) % 5 == 0), truth, NONE)
    sizes = ClassSizes.of(labels, 7, share_known=80 / 330, is_sample=True)
    support = np.eye(7, dtype=np.float32)[truth][:, :2]
    clusters = known_or_new(labels, support, neighbour_walk(rows, 10), sizes)
    assert np.array_equal(clusters, np.minimum(truth, 2))
    found = consensus_start(rows, labels, clusters, sizes, 1.0, starts, np.random.default_rng(0))
    assert np.array_equal(found[:100], truth[:100])
    assert len(set(zip(found, truth, strict=True))) == len(set(found)) == 7


def test_a_row_does_not_vouch_for_its_own_cluster_unless_it_is_alone():
    rows = np.array([[1, 0], [0.6, 0.8], [0, 1]], dtype=np.float32)
    means = np.array([[0.8, 0.4], [0, 1]], dtype=np.float32)
    cosines = cosines_to_others(rows, np.array([0, 0, 1]), means, np.array([2, 1]))
    np.testing.assert_allclose(cosines, [[0.6, 0], [0.6, 0.8], [0.2**0.5, 1]], atol=1e-6)


@pytest.mark.parametrize(("new", "wards"), [(170, 7), (256, 5), (513, 1)])
def test_very_many_new_classes_get_fewer_starts(new, wards):
    rows, truth = blobs([1] * new)
    labels = np.full(new, NONE)
    sizes = ClassSizes.of(labels, new, share_known=0, is_sample=False)
    with mock.patch("bolt_gcd.starts.ward_start", wraps=ward_start) as start:
        found = consensus_start(rows, labels, 0 * truth, sizes, 1.0, 6, np.random.default_rng(0))
    assert start.call_count == wards
    assert np.array_equal(found, truth)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("known_share", [False, True])
@pytest.mark.parametrize(
    ("labelled", "unlabelled", "count"),
    [
        ([], 2, 2),
        ([], 60, 3),
        ([1], 2, 3),
        ([9], 40, 1),
        ([1, 1], 1, 3),
        ([9, 2], 0, 3),
        ([5, 5], 40, 2),
    ],
)
def test_tiny_and_lopsided_inputs(labelled, unlabelled, count, known_share):
    labels = np.repeat([*range(len(labelled)), NONE], [*labelled, unlabelled])
    texts = load_dataset("demo").train.texts[: len(labels)]
    method = create_method(method_spec("gcd-fast"), "tfidf", {"known-share": known_share})
    method.learn_features(texts, labels)
    method.cluster(method.features(texts), labels, count, np.random.default_rng(0))
    assert np.array_equal(method.clusters_[labels != NONE], labels[labels != NONE])
    assert np.isfinite(method.centres_).all()
    assert len(method.centres_) <= count


def test_matching_a_three_cycle():
    assert match_centres(np.eye(4)[[1, 2, 0, 3]], np.eye(4)[:3]).tolist() == [1, 2, 0, NONE]
