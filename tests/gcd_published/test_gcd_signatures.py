"""What sets each method apart, on values worked out by hand."""

import tracemalloc

import numpy as np
import pytest
import torch

from bolt_core import NONE
from bolt_encoders.neighbours import nearest
from bolt_gcd.published import dpn, geoid, sdc, tan
from bolt_gcd.published.batching import paired_batches
from bolt_gcd.published.clustering import Clustering, aligned, known_first, pinned_kmeans
from bolt_gcd.published.contrast import same_class, two_view_contrast
from bolt_gcd.published.sinkhorn import sinkhorn

CYCLE = np.array([1, 2, 0])


def test_deepaligned_undoes_a_permutation_of_jittered_clusters():
    earlier = Clustering(5 * np.eye(3), np.array([0, 0, 1, 2, 1]))
    jitter = np.random.default_rng(0).normal(scale=0.1, size=(3, 3))
    found = Clustering(earlier.centres + jitter, earlier.clusters).renamed(CYCLE)
    assert found.clusters.tolist() == [1, 1, 2, 0, 2]
    restored = aligned(found, earlier.centres)
    assert restored.clusters.tolist() == earlier.clusters.tolist()
    assert np.allclose(restored.centres, earlier.centres + jitter)


def test_known_clusters_come_first_and_new_ones_keep_their_earlier_ids():
    found = Clustering(np.array([[30.0], [10], [0], [20]]), np.arange(4))
    earlier = np.array([[9.0], [1], [21], [29]])
    assert known_first(found, earlier[:2]).centres.ravel().tolist() == [10, 0, 30, 20]
    assert known_first(found, earlier[:2], earlier).clusters.tolist() == [3, 0, 1, 2]


@pytest.mark.parametrize("count", [2, 7, 600])
def test_geoids_frame_is_a_simplex(count):
    frame = geoid.simplex_frame(count, np.random.default_rng(0))
    expected = np.where(np.eye(count, dtype=bool), 1, -1 / (count - 1))
    assert np.allclose(frame @ frame.T, expected, atol=1e-5)


def test_geoid_gives_a_cluster_the_corner_that_it_lies_at():
    frame = geoid.simplex_frame(3, np.random.default_rng(0))
    assert aligned(Clustering(frame[CYCLE], np.arange(3)), frame).clusters.tolist() == [1, 2, 0]


def test_geoid_trusts_a_share_of_each_pseudo_class():
    labels, confidence = np.array([0, 1, 0, 1, 0, 0]), np.array([0.1, 0.2, 0.9, 0.3, 0.5, 0.4])
    trusted = geoid.most_confident(labels, confidence, np.array([0.5, 0.6, 0.5]))
    assert np.flatnonzero(trusted).tolist() == [2, 3, 4]


def test_pinned_rows_stay_in_their_class():
    rows = np.array([[0.0], [1], [9], [10], [11], [50], [51]])
    labels = np.array([0, NONE, 0, 1, NONE, NONE, NONE])
    found = pinned_kmeans(rows, labels, 3, 3, np.random.default_rng(0))
    assert found.clusters.tolist() == [0, 0, 0, 1, 1, 2, 2]
    assert np.allclose(found.centres.ravel(), [10 / 3, 10.5, 50.5])


def test_sdc_moves_bias_from_known_logits_to_new_ones():
    rng = np.random.default_rng(0)
    transfer = sdc.transfer_matrix(rng.normal(size=(2, 5)), rng.normal(size=(3, 5))).float()
    # Equal sums, and the second row has the higher entropy.
    biased = torch.tensor([[3.5, 0.5], [2.0, 2.0]])
    shift = sdc.calibration(biased, transfer, beta=0.1)
    assert torch.allclose(shift.sum(dim=1), torch.zeros(2), atol=1e-6)
    assert (shift[:, :2] < 0).all() and (shift[:, 2:] > 0).all()
    assert shift[1, 2:].sum() > shift[0, 2:].sum()
    assert shift[1, :2].tolist() == pytest.approx([-0.1, -0.1])
    assert not sdc.calibration(biased, transfer, beta=0).any()


def test_sdc_hardens_only_rows_that_lean_to_a_new_cluster():
    targets = torch.tensor([[0.75, 0.125, 0.125], [0.25, 0.25, 0.5]])
    assert sdc.hardened(targets, 1, 0.3).tolist() == [[0.75, 0.125, 0.125], [0, 0, 1]]


def test_dpns_means_pull_only_rows_of_known_clusters():
    def losses_and_gradients(means):
        features = torch.tensor([[1.0, 1.0], [1.0, 1.0]], requires_grad=True)
        prototypes, is_known = torch.tensor([[1.0, 0], [0, 3]]), torch.tensor([True, False])
        losses = dpn.decoupled_loss(features, prototypes, means, is_known, gamma=10)
        losses.sum().backward()
        return losses.detach(), features.grad

    losses, gradients = losses_and_gradients(torch.tensor([[1.0, 0.0]]))
    moved_losses, moved_gradients = losses_and_gradients(torch.tensor([[1.0, 2.0]]))
    # The row is at the same angle to both prototypes, so each has half the weight.
    soft_distance = (1 + 5**0.5) / 2
    assert losses.tolist() == pytest.approx([soft_distance + 10 * (1 - 0.5**0.5), soft_distance])
    assert moved_losses[1] == losses[1] and torch.equal(moved_gradients[1], gradients[1])
    assert moved_losses[0] != losses[0] and not torch.equal(moved_gradients[0], gradients[0])


def test_tan_blends_each_prototype_with_its_five_nearest_means():
    means = torch.diag(torch.arange(1.0, 8))
    centres = 0.1 * torch.rand(9, 7, generator=torch.Generator().manual_seed(0))
    prototypes = tan.calibrated(centres, means)
    weights = (prototypes - 0.8 * centres) / 0.2 / means.diag()
    assert prototypes.shape == (9, 7)
    assert torch.allclose(weights.sum(dim=1), torch.ones(9), atol=1e-5)
    assert (weights[:, :5] > 0.01).all() and (weights[:, 5:].abs() < 1e-6).all()
    means[6] += 0.1
    assert torch.equal(tan.calibrated(centres, means), prototypes)


def test_sinkhorn_matches_its_definition_and_cannot_overflow():
    logits = torch.rand(12, 3, generator=torch.Generator().manual_seed(0)).double()
    shares = (logits / 0.05).exp()
    for _ in range(3):
        shares = shares / shares.sum(dim=0)
        shares = shares / shares.sum(dim=1, keepdim=True)
    assert torch.allclose(sinkhorn(logits), shares)
    assert sinkhorn(logits, 300).sum(dim=0).tolist() == pytest.approx([4, 4, 4], abs=0.01)
    assert sinkhorn(1e4 * logits.float()).sum(dim=1).tolist() == pytest.approx([1] * 12)


def test_200_000_rows_need_no_matrix_of_all_pairs():
    rows = np.random.default_rng(0).standard_normal((200_000, 8), dtype=np.float32)
    assert sinkhorn(torch.as_tensor(rows)).shape == rows.shape
    tracemalloc.start()
    nearest(rows[:1_000], rows, 50)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # These queries' similarities alone would take 800 MB.
    assert peak < 150e6


def test_classmates_are_positives_and_unlabelled_rows_are_not():
    is_related = same_class(np.array([0, 0, NONE, NONE]))
    assert is_related.sum(axis=1).tolist() == [2, 2, 0, 0]
    views = torch.eye(4)
    # Each row has one identical view and six orthogonal ones. Two rows have three positives.
    assert two_view_contrast(views, views).item() == pytest.approx(0, abs=1e-4)
    assert two_view_contrast(views, views, is_related).item() == pytest.approx(1 / 0.21, abs=1e-3)


def test_an_epoch_passes_once_over_its_leading_rows():
    leading, following = zip(*paired_batches(9, 3, 4)(np.random.default_rng(0)), strict=True)
    assert sorted(np.concatenate(leading)) == list(range(9))
    assert [len(rows) for rows in leading] == [3, 3, 3]
    assert [sorted(rows) for rows in following] == [[0, 1, 2]] * 3
