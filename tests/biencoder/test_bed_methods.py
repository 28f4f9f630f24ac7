"""The eighteen from fit to saved model, on a tiny transformer."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from pytest import approx

from bolt_biencoder.baselines import mlp
from bolt_biencoder.fine_tuning import fine_tune
from bolt_biencoder.options import PairSettings
from bolt_biencoder.plugin import register_methods
from bolt_biencoder.unknown_rows import unknown_dev, with_unknown_class
from bolt_core import (
    Access,
    BoltError,
    Labelled,
    TrainingSet,
    assert_contract,
    cache,
    create_encoder,
    create_method,
    load_dataset,
    run,
)
from bolt_core.building import method_spec
from bolt_core.model_folder import SavedModel, load_model, save_model
from bolt_core.protocol import Protocol, make_split
from bolt_encoders.tfidf import TfidfEncoder
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.trainer import Trainer
from bolt_encoders.transformer.source import ModelSource
from bolt_encoders.vectors import unit

EIGHTEEN = [spec.name for spec in register_methods()]
EIGHT = EIGHTEEN[:8]
# Enough for a tiny random model to learn the demo's words.
PAIRS = {"epochs": 10, "learning-rate": 5e-3}
SMALL_LSTM = {"width": 32, "background-width": 8, "epochs": 8, "learning-rate": 0.01}
SPARSE = TrainingSet(
    train=Labelled(("where is my zyzzyva parcel", "refund please", "退款"), np.array([0, 1, 1])),
    n_known=2,
    granted={Access.UNKNOWN_TRAIN: ("sing a song",)},
)


@pytest.fixture
def quick(tiny_encoder):
    def options(name, **settings):
        if name in EIGHT:
            return {"encoder": tiny_encoder, "settings": PAIRS | settings}
        if name == "bed-likelihood-ratio":
            return {"settings": {**SMALL_LSTM, "encoder.model": tiny_encoder, **settings}}
        return {"encoder": None if name == "bed-rake" else "tfidf", "settings": settings}

    return options


@pytest.fixture
def stages(monkeypatch):
    """Every stage that is trained."""
    seen, train = [], Trainer.train

    def record(self, stage, **options):
        seen.append(stage)
        train(self, stage, **options)

    monkeypatch.setattr(Trainer, "train", record)
    return seen


@pytest.mark.parametrize("name", EIGHTEEN)
def test_contract(name, quick, easy_dataset):
    assert_contract(name, dataset=easy_dataset, **quick(name))


@pytest.mark.parametrize("name", EIGHTEEN)
def test_three_rows_without_dev_make_a_model_that_holds_no_text(name, quick, tmp_path, monkeypatch):
    spec, texts = method_spec(name), ["my parcel", "", "\ud800 退", "very long " * 3000]
    method = create_method(spec, **quick(name))
    method.fit(SPARSE)
    answer = method.predict(texts)
    assert np.isfinite(answer.score).all()
    assert len(method.predict([]).label) == 0
    save_model(SavedModel(spec, method, ["a", "b"]), tmp_path / "model")
    assert not any(b"zyzzyva" in file.read_bytes() for file in (tmp_path / "model").iterdir())
    monkeypatch.setenv("BOLT_CACHE", str(tmp_path / "another-cache"))
    again = load_model(tmp_path / "model").method.predict(texts)
    assert again.score == approx(answer.score, rel=1e-3, abs=1e-3)


def test_the_eight_train_once_and_the_cache_changes_nothing(quick, stages, tmp_path, monkeypatch):
    def metrics(name, **settings):
        return run("demo", name, **quick(name, epochs=1, **settings)).metrics

    shared = {name: metrics(name) for name in EIGHT}
    metrics(EIGHT[0], threshold="best-mcc")
    assert len(stages) == 1
    metrics(EIGHT[0], pairs="batch")
    assert len(stages) == 2
    monkeypatch.setenv("BOLT_CACHE", str(tmp_path))
    assert metrics("biencoder-maha") == shared["biencoder-maha"]
    assert len(stages) == 3


def test_msp_entropy_and_trust_score_share_an_mlp_and_doc_does_not(empty_cache, stages):
    for name, count in [("msp", 1), ("entropy", 1), ("trustscore", 1), ("doc", 2)]:
        run("demo", f"bed-{name}", encoder="tfidf", settings={"epochs": 1})
        assert len(stages) == count


def test_the_default_recipe_is_the_papers(tiny_encoder, half_known, stages):
    rows = half_known().training.train
    fine_tune(create_encoder(tiny_encoder), rows, PairSettings(), seed=0)
    batches, plan = stages[0].batches(np.random.default_rng(0)), stages[0].plan
    assert sorted(np.concatenate([pairs for pairs, _ in batches])) == list(range(2 * len(rows)))
    assert (len(batches[0][0]), plan.warm_up_updates(len(batches))) == (16, 10)
    expected = Plan(epochs=1, learning_rate=2e-5, weight_decay=0.01, clip_norm=1.0)
    assert replace(plan, warm_up=None) == expected


@pytest.mark.slow
@pytest.mark.parametrize("pairs", ["drawn", "batch"])
def test_training_aligns_a_class_and_parts_the_others(pairs, tiny_encoder, half_known):
    rows, settings = half_known().training.train, PairSettings.parse({**PAIRS, "pairs": pairs})
    vectors = unit(fine_tune(create_encoder(tiny_encoder), rows, settings, 0).encode(rows.texts))
    cosines, is_same = vectors @ vectors.T, rows.labels[:, None] == rows.labels
    assert cosines[is_same].mean() > 0.8
    assert abs(cosines[~is_same].mean()) < 0.2


def test_the_loop_follows_the_plateau_rule(empty_cache, monkeypatch):
    monkeypatch.setattr(mlp, "plateau_share", lambda losses, rate: float(not losses))
    once, thrice = (
        run("demo", "bed-msp", encoder="tfidf", settings={"epochs": epochs}) for epochs in (1, 3)
    )
    assert once.metrics == thrice.metrics


def test_best_checkpoint_keeps_the_epoch_of_lowest_dev_loss(quick):
    last, best = (
        run("demo", "bed-msp", **quick("bed-msp", best_checkpoint=keep)).details["training"]
        for keep in (False, True)
    )
    assert last["classifier"]["kept-epoch"] == 10
    assert best["classifier"]["kept-epoch"] == 1 + np.argmax(best["classifier"]["dev-scores"]) < 10


@pytest.mark.parametrize(
    ("name", "settings", "access"),
    [
        ("bed-msp", {"best-checkpoint": True}, []),
        ("bed-knn", {"threshold": "best-mcc"}, ["unknown-dev"]),
        ("bed-adb", {"unknown-rows": "train"}, ["unknown-train"]),
        ("bed-binary-msp", {}, ["unknown-train"]),
        ("bed-binary-msp", {"unknown-rows": "dev", "threshold": "best-mcc"}, ["unknown-dev"]),
        (
            "bed-doc",
            {"unknown-rows": "train", "best-checkpoint": True},
            ["unknown-dev", "unknown-train"],
        ),
    ],
)
def test_the_papers_choices_are_recorded_as_access(name, settings, access, quick):
    assert run("demo", name, **quick(name, **settings)).access == access


def test_each_threshold_rule_does_on_dev_what_it_says(half_known):
    data = half_known("unknown-dev").training
    texts, is_unknown = data.dev.texts + data.unknown_dev, np.repeat([0, 1], len(data.dev))

    def rejected(**settings):
        method = create_method(method_spec("bed-knn"), "tfidf", settings)
        method.fit(data)
        return method.predict(texts).is_unknown

    quarter, tuned = rejected(false_reject=0.25), rejected(threshold="best-mcc")
    assert quarter[: len(data.dev)].mean() == 0.25
    assert np.corrcoef(tuned, is_unknown)[0, 1] > np.corrcoef(quarter, is_unknown)[0, 1]


def test_without_dev_no_row_is_scored_against_itself(half_known):
    method = create_method(method_spec("bed-knn"), "tfidf")
    method.fit(replace(half_known().training, dev=Labelled()))
    assert method.calibration_.known_scores.min() > 0.1


def test_rostd_never_trains_on_an_out_of_scope_text_of_its_test(mirror):
    spec = method_spec("bed-binary-msp")
    split = make_split(load_dataset("rostd"), Protocol(1, 1), ["unknown-train", "unknown-dev"])
    with pytest.raises(BoltError, match="unknown-rows=dev"):
        create_method(spec).fit(split.training)
    settings = spec.settings(unknown_rows="dev")
    train = with_unknown_class(split.training, settings).train
    learned = set(train.take(np.flatnonzero(train.labels == 3)).texts)
    assert len(learned) > 700
    assert learned.isdisjoint([*split.texts, *unknown_dev(split.training, settings)])


@pytest.mark.parametrize(
    ("name", "options", "advice"),
    [
        ("biencoder-cosine", {"encoder": "tfidf"}, "needs a transformer"),
        ("biencoder-cosine", {"kcr": 0.05}, "two known"),
        ("biencoder-cosine", {"settings": {"unknown-rows": "train"}}, "unknown-rows"),
        ("bed-knn", {"kcr": 1, "settings": {"threshold": "best-mcc"}}, "out-of-scope dev rows"),
        ("bed-knn", {"encoder": "none"}, "needs vectors"),
        ("bed-binary-msp", {"kcr": 1}, "no out-of-scope train rows"),
        ("bed-likelihood-ratio", {"encoder": "tfidf"}, "-e words"),
    ],
)
def test_what_cannot_work_is_refused_with_advice(name, options, advice):
    with pytest.raises(BoltError, match=advice):
        run("demo", name, **options)


def test_use_is_the_stand_in(monkeypatch):
    monkeypatch.setattr(ModelSource, "find", lambda location, revision: location)
    model = "sentence-transformers/distiluse-base-multilingual-cased-v1"
    assert create_encoder("use").source == model


def test_the_command_leaves_out_metrics_that_a_method_cannot_give(bolt):
    (record,) = bolt("run", "-m", "bed-rake", "--json").records
    assert (record["encoder"], set(record["metrics"])) == ("none", {"n-f1", "mcc"})


def test_listing_the_methods_imports_nothing_heavy():
    code = "import sys, bolt_biencoder.plugin; sys.exit(bool({'numpy', 'torch'} & {*sys.modules}))"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["biencoder-maha", "bed-msp", "bed-adb", "bed-rake"])
def test_bolt_fit_makes_a_classifier(name, quick, easy_dataset):
    from bolt_workflow import fit

    rows, test = easy_dataset.train, easy_dataset.test
    options = quick(name, epochs=3) if name in EIGHT else quick(name)
    nearest = fit(rows.texts, rows.labels, method=name, **options).columns(test.texts)["nearest"]
    if "class" in method_spec(name).gives:
        assert np.mean(np.array(nearest) == test.labels) > 0.9
    else:
        assert set(nearest) == {None}


@pytest.mark.parametrize("name", ["bed-adb", "bed-msp", "ab"])
def test_random_numbers_that_an_encoder_draws_change_nothing(name, empty_cache, monkeypatch):
    options = {"encoder": "tfidf", "settings": {"epochs": 1}}
    plain, encode = run("demo", name, **options).metrics, TfidfEncoder.encode
    cache(clear=True)
    monkeypatch.setattr(TfidfEncoder, "encode", lambda *given: (torch.rand(1), encode(*given))[1])
    assert run("demo", name, **options).metrics == plain
