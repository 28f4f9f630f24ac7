"""The regressions that learn a slower model's outputs from the words alone."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from bolt_encoders.sparse_ridge import sparse_ridge
from bolt_encoders.student import Student, TextRegression
from bolt_encoders.vectors import unit

FRUIT, TOOLS = (
    ["apple", "pear", "plum", "cherry", "grape"],
    ["hammer", "saw", "drill", "wrench", "pliers"],
)


def test_sparse_ridge_matches_refits_without_each_row():
    random = np.random.default_rng(0)
    rows = unit(random.random((60, 300)) * (random.random((60, 300)) < 0.05)).astype(np.float32)
    targets = random.normal(size=(60, 3)).astype(np.float32)

    def exact(kept):
        return np.linalg.solve(
            rows[kept].T @ rows[kept] + 0.3 * np.eye(300), rows[kept].T @ targets[kept]
        )

    weights, left_out = sparse_ridge(csr_array(rows), targets, 0.3, seed=0)
    assert np.linalg.norm(weights - exact(np.arange(60))) < 0.1 * np.linalg.norm(weights)
    refits = np.array([rows[row] @ exact(np.arange(60) != row) for row in range(60)])
    # The targets are noise of size 1, which the fitted outputs follow and left-out ones must not.
    assert np.abs(left_out - refits).mean() < 0.1 < np.abs(rows @ weights - refits).mean() / 4


@pytest.fixture(scope="module")
def lesson():
    """Texts of a fruit or a tool and a second such word, and which of the two are fruits."""
    pairs = [(first, second) for first in FRUIT + TOOLS for second in FRUIT + TOOLS]
    texts = [f"my {first} and {second[::-1]}" for first, second in pairs]
    return texts, np.isin(pairs, FRUIT).astype(np.float32)


def test_a_regression_adds_up_words_and_counts_the_unseen(lesson):
    texts, fruits = lesson[0], lesson[1].sum(axis=1, keepdims=True)
    regression, left_out = TextRegression.fit(texts, fruits)
    assert np.abs(left_out.outputs - fruits).mean() < 0.15
    outputs, unseen = regression(["my plum and raep", "my saw and llird", "my saw and zzz", "zzz"])
    assert outputs[[0, 1, 3], 0] == pytest.approx([2, 0, 1], abs=0.2)
    assert unseen[0] < 0.1 < unseen[2] < unseen[3] == 1


def test_a_student_learns_what_no_sum_of_words_gives(lesson):
    texts, is_fruit = lesson
    is_alike = (is_fruit[:, :1] == is_fruit[:, 1:]).astype(np.float32)
    is_new = np.arange(len(texts)) % 7 == 0
    learned = [text for text, new in zip(texts, is_new, strict=True) if not new]
    student, _ = Student.fit(learned, is_alike[~is_new], [is_fruit[~is_new]])
    assert student(texts).outputs[is_new] == pytest.approx(is_alike[is_new], abs=0.3)
