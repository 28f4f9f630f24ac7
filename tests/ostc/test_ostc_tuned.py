import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bolt_core import BoltError, Labelled, TrainingSet, assert_contract, create_method, run
from bolt_core.building import method_spec
from bolt_encoders.training.tokens import Tokens
from bolt_encoders.training.top_tuning import side_by_side, tuned_encoder
from bolt_encoders.training.tuned import Tuning
from bolt_ostc.held_out import held_out_folds
from bolt_ostc.tuned import outlier
from bolt_workflow import Classifier, fit

QUICK = {"learning-rate": 5e-3, "wording": 0}


def test_held_out_rows_are_spread_from_odd_to_typical():
    # Each row shares less with the rest than the one before, and the tenths 2.5 and 7.5 are taken.
    vectors = np.column_stack([np.ones(10), np.diag(np.arange(10.0))])
    folds = held_out_folds(vectors, np.zeros(10, dtype=int), np.arange(10))
    assert np.nonzero(folds)[1].reshape(5, 2).tolist() == [[2, 7], [1, 6], [0, 5], [4, 9], [3, 8]]


@pytest.mark.parametrize(("rows", "sizes"), [(250, [50, 50]), (500, [100]), (5000, [500])])
def test_folds_are_added_until_a_hundred_rows_are_held_out(rows, sizes):
    vectors = np.random.default_rng(0).normal(size=(rows, 4))
    folds = held_out_folds(vectors, np.arange(rows) % 2, np.arange(rows))
    assert np.sum(folds, axis=1).tolist() == sizes


@given(st.lists(st.integers(0, 14), min_size=1, max_size=40))
def test_held_out_templates_are_whole_and_leave_every_class_one(templates):
    templates = np.array(templates)
    labels = templates % 4
    folds = held_out_folds(np.eye(15)[templates] + 1, labels, templates)
    assert np.sum(folds, axis=0).max() <= 1
    for is_held in folds:
        assert not set(templates[is_held]) & set(templates[~is_held])
        assert set(labels[~is_held]) == set(labels)
        assert is_held.any() == (len(set(templates)) > len(set(labels)))


def test_an_outlier_keeps_the_outer_tokens_and_mixes_the_rest():
    tokens = Tokens.of([[1, *[word] * 4, 2] for word in range(10, 60)])
    ids = tokens.ids[outlier(tokens, np.random.default_rng(0))]
    assert (ids[0], len(ids), ids[-1]) == (1, 6, 2)
    assert len(set(ids[1:-1])) > 1


def test_joined_vectors_weigh_the_two_cosines():
    joined = side_by_side(np.array([[3.0, 4], [3, 0]]), np.array([[0, 2.0], [0, 7]]), 0.25)
    assert joined[0] @ joined[1] == pytest.approx(0.75 * 0.6 + 0.25 * 1)


@pytest.mark.slow
def test_it_keeps_the_contract(tiny_transformer, easy_dataset, no_export):
    assert_contract("ostc-tuned", encoder=tiny_transformer(), dataset=easy_dataset, settings=QUICK)


def test_with_few_rows_each_is_held_out_once_to_place_the_threshold(tiny_transformer, no_export):
    # Texts that shared a phrase would be templates, for which no rate is promised.
    texts = ("late parcel", "track my order", "slow courier", "lost package", "not delivered")
    texts += ("refund please", "money back", "wrong charge", "billed twice", "return this item")
    method = create_method(method_spec("ostc-tuned"), tiny_transformer(), {"epochs": 1})
    method.fit(TrainingSet(train=Labelled(texts, np.repeat([0, 1], 5)), n_known=2))
    assert len(method.calibration_.known_scores) == len(method.held_out.truth) == 10
    # Of ten scores, 15% is the place 9.35 of 11, which leaves one above.
    assert method.held_out.prediction.is_unknown.sum() == 1
    assert method.details["training"]["encoder"]["epochs"] == 1


@pytest.mark.slow
def test_a_fitted_model_opens_and_answers_as_before(
    tiny_transformer, easy_dataset, no_export, tmp_path
):
    train, test = easy_dataset.train, easy_dataset.test
    options = {"method": "ostc-tuned", "encoder": tiny_transformer(), "out": tmp_path / "model"}
    fitted = fit(train.texts, train.labels, settings={"tokens": 1000}, **options)
    answers = Classifier.load(tmp_path / "model").columns(test.texts)
    assert answers == fitted.columns(test.texts)
    assert np.mean(np.array(answers["nearest"]) == test.labels) > 0.9


def test_two_classes_of_two_rows_are_enough(tiny_transformer, no_export):
    texts = ["where is my order", "late parcel", "refund please", "money back now"]
    options = {"method": "ostc-tuned", "encoder": tiny_transformer(), "settings": {"epochs": 1}}
    assert fit(texts, list("aabb"), **options).columns(texts)["nearest"] == list("aabb")


def test_a_loaded_model_keeps_the_tuned_encoder_s_own_precision(tiny_transformer):
    method = create_method(
        method_spec("ostc-tuned"), tiny_transformer(), {"encoder.precision": "int8"}
    )
    method.adopt(tuned_encoder(method.encoder, Tuning(), precision="fp32"))
    assert method.restored_encoder().precision == "fp32"


@pytest.mark.slow
def test_with_a_real_encoder_it_rejects_better_than_ostc_fast():
    fast, tuned = (run("demo", name).metrics["auroc"] for name in ("ostc-fast", "ostc-tuned"))
    assert tuned > fast


def test_it_needs_a_transformer():
    with pytest.raises(BoltError, match="needs a transformer"):
        run("demo", "ostc-tuned", encoder="tfidf")
