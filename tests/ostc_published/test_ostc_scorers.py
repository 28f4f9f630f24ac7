from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import LocalOutlierFactor

from bolt_ostc.calibration import calibration_scores
from bolt_ostc.scorers.logits import LOGIT_SCORES
from bolt_ostc.scorers.scorer import Outputs, Scorer


def features(*rows):
    return Outputs(np.array(rows, dtype=np.float32), None)


@given(st.integers(0, 99), st.integers(3, 60), st.sampled_from(["euclidean", "cosine"]))
def test_the_outlier_factor_is_scikit_learns(seed, count, metric):
    rng = np.random.default_rng(seed)
    train, test = (features(*rng.normal(1, size=(size, 5))) for size in (count, 7))
    ours = Scorer.fit("lof" if metric == "euclidean" else "lof-cosine", train, None)
    theirs = LocalOutlierFactor(min(20, count - 1), metric=metric, novelty=True)
    theirs.fit(train.features.astype(np.float64))
    assert ours(test) == pytest.approx(-theirs.score_samples(test.features), rel=1e-3)
    assert ours.training_scores(train) == pytest.approx(-theirs.negative_outlier_factor_, rel=1e-3)


def test_duplicates_give_finite_factors():
    scorer = Scorer.fit("lof", features(*[[1, 1]] * 30), None)
    same, other = scorer(features([1, 1], [2, 2]))
    assert same == pytest.approx(1)
    assert 1 < other < np.inf


def test_a_training_row_is_not_its_own_neighbour():
    train = features(*np.arange(7)[:, None])
    scorer = Scorer.fit("knn", train, None)
    assert (scorer(train)[0], scorer.training_scores(train)[0]) == (4, 5)


def test_mahalanobis_counts_standard_deviations_from_the_nearest_class():
    cross = np.array([[2, 0], [-2, 0], [0, 1], [0, -1]])
    scorer = Scorer.fit("mahalanobis", features(*cross, *cross + 50), np.repeat([0, 1], 4))
    assert scorer(features([2, 0], [50, 51], [0, 2])) == pytest.approx([2, 2, 8], rel=5e-3)


def test_logit_scores_by_hand():
    logits = np.log([[3.0, 1.0]])
    assert {name: score(logits)[0] for name, score in LOGIT_SCORES.items()} == pytest.approx(
        {
            "msp": -0.75,
            "msp-100": -1 / (1 + 3**-0.01),
            "maxlogit": -log(3),
            "energy": -log(4),
            "entropy": log(4) - 0.75 * log(3),
        }
    )


@pytest.mark.parametrize(("dev", "count", "source"), [(19, 22, "dev and train"), (20, 20, "dev")])
def test_few_dev_scores_are_pooled_with_trainings(dev, count, source):
    details = {}
    assert len(calibration_scores(np.zeros(dev), lambda: np.ones(3), details)) == count
    assert details == {"threshold-from": source}
