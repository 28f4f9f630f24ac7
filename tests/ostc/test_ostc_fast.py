import numpy as np
import pytest
from scipy.sparse import csr_array

from bolt_core import (
    BoltError,
    Calibration,
    Labelled,
    TrainingSet,
    assert_contract,
    create_method,
    load_dataset,
    run,
)
from bolt_core.building import method_spec
from bolt_core.protocol import Protocol, make_split
from bolt_encoders.kernel import Kernel
from bolt_encoders.kernel_ridge import KernelRidgeSolver, NystromBasis
from bolt_encoders.vectors import unit
from bolt_ostc.class_scales import class_scales
from bolt_ostc.training_rows import TrainingRows


@pytest.mark.slow
@pytest.mark.parametrize(
    ("encoder", "settings"), [("tfidf", {}), ("minilm", {}), ("tfidf", {"landmarks": 32})]
)
def test_contract(encoder, settings):
    assert_contract("ostc-fast", encoder=encoder, settings=settings)


def test_the_threshold_counts_the_gap_above_the_highest_score():
    assert Calibration(np.arange(1.0, 20), 0.1).threshold == pytest.approx(18)
    assert Calibration(np.arange(1.0, 5), 0.05).threshold == 4
    fixed = Calibration(np.arange(1.0, 20), 0.1, fixed_threshold=0.5)
    assert (fixed.threshold, fixed.at(0.25).threshold) == (0.5, 15)


def test_class_scales_by_hand():
    held_out = np.array([[0.9, 0, 0], [0.5, 0, 0], [0, 0.1, 0]])
    scales, by_row = class_scales(held_out, np.array([0, 0, 1]))
    assert scales == pytest.approx([(1.8 + 1 + 1) / 3, (0.2 + 1) / 2, 1])
    assert by_row[[0, 1, 2], [0, 0, 1]] == pytest.approx([1, 1.4, 1])


def test_a_class_of_one_row_gets_the_scale_that_its_size_suggests():
    # Rows with one classmate and with four lie on a line of slope 0.25 over the log of that count.
    truth, sizes = np.repeat([0, 1], [2, 2]), np.array([2, 5, 1])
    own = 1 + 0.25 * np.log([1 / 2, 1 / 2, 2, 2])
    scales, by_row = class_scales(np.eye(3)[truth] * own[:, None], truth, sizes)
    assert scales == pytest.approx(1 + 0.25 * np.log(sizes / 2))
    assert by_row[np.arange(4), truth] == pytest.approx(own)


@pytest.mark.parametrize("approximate", [False, True])
@pytest.mark.parametrize("sparse", [False, True])
def test_closed_form_outputs_equal_those_of_a_refit(approximate, sparse):
    rng = np.random.default_rng(0)
    rows, labels = unit(rng.normal(size=(40, 6)).astype(np.float32)), np.arange(40) % 3
    given = csr_array(rows) if sparse else rows

    def solve(kept, left_out):
        solver = KernelRidgeSolver(given[kept], labels[kept], left_out, sharpness=2, ridge=0.05)
        return solver.solve_with(np.arange(12)) if approximate else solver.solve()

    sets = [np.array([20]), np.array([31, 22, 37])]
    for left_out, output in zip(sets, solve(np.arange(40), sets)[1].values, strict=True):
        refit, _ = solve(np.setdiff1d(np.arange(40), left_out), [np.array([0])])
        np.testing.assert_allclose(output, refit(given[left_out[:1]])[0], atol=1e-3)


def test_a_basis_asks_for_each_other_row_once_and_keeps_the_kernel_that_its_landmarks_span():
    rows, landmarks, asked = np.float32([[0.6, 0.8], [0, 1], [-0.8, 0.6], [1, 0]]), [3, 1], []

    def kernel_of(some):
        asked.extend(some)
        return rows[some] @ rows[landmarks].T

    among = np.eye(2, dtype=np.float32)
    basis = NystromBasis.of_kernel(among, kernel_of, len(rows), np.array(landmarks))
    assert sorted(asked) == [0, 2]
    assert basis.closest == pytest.approx([0.8, 1, 0.6, 1])
    np.testing.assert_allclose(basis.coordinates @ basis.coordinates.T, rows @ rows.T, atol=2e-3)


@pytest.mark.parametrize("kind", [np.asarray, csr_array])
def test_a_kernel_is_the_same_for_its_anchors_and_for_other_rows(kind):
    rng = np.random.default_rng(0)
    rows = unit(np.float32(rng.random((60, 200)) * (rng.random((60, 200)) < 0.05)))
    kernel, expected = Kernel(kind(rows[:50]), 2), np.expm1(2 * rows @ rows[:50].T) / np.expm1(2)
    np.testing.assert_allclose(kernel.among_anchors(), expected[:50], atol=1e-5)
    np.testing.assert_allclose(kernel(kind(rows)), expected, atol=1e-5)


def test_the_first_half_of_the_landmarks_has_every_class():
    labels = np.r_[np.zeros(500, dtype=int), np.repeat(np.arange(1, 20), 5)]
    landmarks = TrainingRows(None, labels, np.arange(len(labels)), 20).landmarks(16)
    assert np.bincount(labels[landmarks]).tolist() == [5] * 20
    assert np.bincount(labels[landmarks[:50]]).tolist() == [3] * 10 + [2] * 10


def test_a_held_out_row_fades_by_its_closest_row_outside_its_set():
    rows = np.float32([[1, 0], [1, 0], [0.6, 0.8], [0, 1]])
    sets = [np.array([0, 1]), np.array([3])]
    model, held_out = KernelRidgeSolver(rows, np.array([0, 0, 0, 1]), sets, 0, 1, fading=1).solve()
    assert model.support_radius == pytest.approx(0.8)
    assert held_out.fade == pytest.approx([(0.6 / 0.8) ** 6, 1])


def fitted(rows, n_known, **settings):
    method = create_method(method_spec("ostc-fast"), "tfidf", settings)
    method.fit(TrainingSet(train=rows, n_known=n_known))
    return method


def test_templates_do_not_fool_the_calibration():
    split = make_split(load_dataset("demo"), Protocol(1.0, 1.0), set())
    rows = split.training.labelled
    rng = np.random.default_rng(0)

    def with_ticket_numbers(texts):
        return tuple(f"{text} #{rng.integers(10**6)}" for text in texts)

    copies = [Labelled(with_ticket_numbers(rows.texts), rows.labels) for _ in range(4)]
    method = fitted(sum(copies, Labelled()), 12, false_reject=0.1)
    assert 0.04 < method.predict(with_ticket_numbers(split.texts)).is_unknown.mean() < 0.17


def test_one_row_a_class_cannot_be_calibrated():
    with pytest.raises(BoltError, match="needs a class with two"):
        fitted(Labelled(("lost card", "late parcel"), np.array([0, 1])), 2)


@pytest.mark.slow
def test_a_single_known_class_is_still_told_from_the_rest():
    assert run("demo", "ostc-fast", kcr=0.05).metrics["auroc"] > 75


@pytest.mark.slow
def test_off_topic_texts_do_not_fall_to_the_broadest_class():
    method = create_method(method_spec("ostc-fast"), settings={"false-reject": 0.1})
    method.fit(make_split(load_dataset("demo"), Protocol(0.75, 1.0), set()).training)
    off_topic = [
        "Who won the football last night?",
        "What is the capital of Peru?",
        "Tell me a joke about penguins",
    ]
    assert method.predict(off_topic).is_unknown.all()
