from itertools import pairwise

import numpy as np
import pytest

from bolt_core import assert_contract, create_method, load_dataset
from bolt_core.building import method_spec
from bolt_core.protocol import Protocol, make_split
from bolt_encoders.vectors import unit
from bolt_ostc.nearness import Nearness


def test_nearness_by_hand():
    rows = np.array([[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 1, 0], [0, 0, 1]], dtype=np.float32)
    fitted, _ = Nearness.fit(rows, np.array([0, 0, 1, 1, 2]), 2, [np.array([0])])
    # The last row is an example of an unknown text, so being near it counts for nothing.
    queries = np.array([[0.8, 0.6, 0], [0, 0, 1]], dtype=np.float32)
    assert fitted(queries) == pytest.approx([(0.8 + (0.8 + 0.8 + 0.6) / 3) / 2, 0])


def test_held_out_nearness_equals_that_of_a_refit():
    rows = unit(np.random.default_rng(0).normal(size=(40, 6)).astype(np.float32))
    labels, sets = np.arange(40) % 4, [np.array([20]), np.array([5, 9, 37]), np.array([3, 7])]
    for left_out, nearness in zip(sets, Nearness.fit(rows, labels, 3, sets)[1], strict=True):
        kept = np.delete(np.arange(40), left_out)
        refit, _ = Nearness.fit(rows[kept], labels[kept], 3, [np.array([0])])
        assert nearness == pytest.approx(refit(rows[left_out[:1]])[0], abs=1e-5)


@pytest.mark.slow
def test_a_text_between_two_known_classes_looks_less_unknown():
    demo = load_dataset("demo")
    training = make_split(demo, Protocol(1.0, 1.0), access=()).training
    texts, labels = demo.test.texts, demo.test.labels
    firsts = [texts[row] for row in np.unique(labels, return_index=True)[1]]
    torn = [f"{first} {second}" for first, second in pairwise(firsts)]

    def share_of_known_rows_below(nearness):
        method = create_method(method_spec("ostc-fast"), "minilm", {"nearness": nearness})
        method.fit(training)
        return np.mean(method.calibration_.known_scores < method.predict(torn).score[:, None])

    assert share_of_known_rows_below(0.8) < share_of_known_rows_below(0) - 0.1


def test_ostc_fast_keeps_the_contract_with_it():
    assert_contract("ostc-fast", encoder="tfidf", settings={"nearness": 0.5})
