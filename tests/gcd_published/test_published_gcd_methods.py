import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from bolt_core import NONE, Access, BoltError, Labelled, TrainingSet, assert_contract, create_method
from bolt_core.building import load_dataset, method_spec
from bolt_encoders.training.loop import Loop
from bolt_encoders.training.trainer import Trainer
from bolt_gcd.published import geoid
from bolt_gcd.published.specs import PUBLISHED

NAMES = [spec.name for spec in PUBLISHED]
QUICK = {"epochs": 2, "restarts": 1}


@pytest.fixture(scope="module")
def sentence_encoder(tiny_transformer, tmp_path_factory):
    folder = shutil.copytree(tiny_transformer(), tmp_path_factory.mktemp("sentence") / "model")
    modules = [{"type": "Transformer", "path": ""}, {"type": "Pooling", "path": "pooling"}]
    (folder / "modules.json").write_text(json.dumps(modules))
    return str(folder)


@pytest.fixture(scope="module")
def separated():
    """Five classes with no word in common, of which two are known. Returns the truth too."""
    words = sorted({w for w in " ".join(load_dataset("demo").train.texts).split() if w.isalpha()})
    topics = np.array([word for word in words if word.islower()][:20]).reshape(5, 4)
    rng, truth = np.random.default_rng(0), np.arange(100) % 5
    texts = tuple(" ".join(rng.choice(topics[label], 16)) for label in truth)
    labelled = np.flatnonzero(truth < 2)[:10]
    data = TrainingSet(
        train=Labelled(texts, truth).take(labelled),
        n_known=2,
        granted={Access.UNLABELLED: texts[25:], Access.CLASS_COUNT: 5},
    )
    return data, texts, truth


def fitted(name, encoder, data, seed=0, **settings):
    fresh = create_method(method_spec(name), encoder, {**QUICK, **settings}, seed=seed)
    fresh.fit(data)
    return fresh


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_contract(name, tiny_transformer, no_export):
    assert_contract(name, encoder=tiny_transformer(), settings={**QUICK, "full-dev": True})


def finds_every_class(found, texts, truth):
    return all(
        len(set(prediction.cluster)) == 5
        and np.mean(prediction.known == np.where(truth < 2, truth, NONE)) > 0.9
        for prediction in (found.predict(texts), found.recluster(texts))
    )


@pytest.mark.parametrize("name", [name for name in NAMES if name != "geoid"])
def test_separate_classes_are_found(name, sentence_encoder, separated, no_export):
    data, texts, truth = separated
    found = fitted(name, sentence_encoder, data, restarts=3)
    assert finds_every_class(found, texts, truth)
    assert len(found.predict([]).cluster) == 0


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_geoid_leaves_no_cluster_empty(seed, sentence_encoder, separated, no_export):
    data, texts, truth = separated
    # Fewer neighbours than a class has rows.
    settings = {"epochs": 30, "batch-size": 25, "neighbours": 8, "restarts": 3}
    found = fitted("geoid", sentence_encoder, data, seed, **settings)
    assert finds_every_class(found, texts, truth)
    assert len(found.predict([]).cluster) == 0


def test_geoids_classifier_is_unchanged_by_training(sentence_encoder, separated, no_export):
    found = fitted("geoid", sentence_encoder, separated[0], centres="simplex")
    assert np.array_equal(found.centres_, geoid.simplex_frame(5, np.random.default_rng(0)))


def test_the_class_count_can_be_estimated(sentence_encoder, separated, no_export):
    data = replace(separated[0], granted={Access.UNLABELLED: separated[0].unlabelled})
    found = fitted("sdc", sentence_encoder, data)
    assert 4 <= found.details["estimated-classes"] == len(found.centres_) <= 7


@pytest.mark.parametrize("name", NAMES)
def test_there_may_be_nothing_new_and_no_unlabelled_row(
    name, tiny_transformer, separated, no_export
):
    data = replace(separated[0], granted={Access.UNLABELLED: (), Access.CLASS_COUNT: 2})
    assert fitted(name, tiny_transformer("llama"), data).known_.tolist() == [0, 1]


def test_deepaligned_keeps_one_head_throughout(tiny_transformer, separated, no_export, monkeypatch):
    heads, train = [], Trainer.train

    def watched(trainer, stage, dev_rows=None):
        def note(epoch):
            heads.append(stage.model[-1].weight.clone())

        train(trainer, replace(stage, before_epoch=note) if stage.memory else stage, dev_rows)

    monkeypatch.setattr(Trainer, "train", watched)
    fitted("deepaligned", tiny_transformer(), separated[0], epochs=3)
    assert len(heads) == 3 and 0 < (heads[2] - heads[0]).abs().max() < 1e-3


def test_dev_with_one_row_a_class_stops_nothing(tiny_transformer, separated, no_export):
    texts = separated[1]
    rows = Labelled(texts[:24], np.arange(24))
    data = TrainingSet(
        train=rows,
        dev=rows,
        n_known=24,
        granted={Access.UNLABELLED: texts[24:], Access.CLASS_COUNT: 25},
    )
    report = fitted("dpn", tiny_transformer(), data, epochs=3, patience=1).details["training"]
    assert (report["clusters"]["kept-epoch"], report["clusters"]["dev-score"]) == (3, None)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES[1:])
def test_an_interrupted_fit_resumes_to_the_same_model(
    name, tiny_transformer, separated, no_export, monkeypatch
):
    arguments, settings = (name, tiny_transformer(), separated[0]), {"batch-size": 8, "epochs": 2}
    whole = fitted(*arguments, **settings)
    update = Loop._update

    def interrupted(loop, *rest):
        if (loop._at.epochs, loop._at.updates) == (1, 1):
            loop._save()
            raise KeyboardInterrupt
        update(loop, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Loop, "_update", interrupted)
        fitted(*arguments, **settings)
    torch.manual_seed(1)
    resumed = fitted(*arguments, **settings)
    assert np.array_equal(resumed.embed_texts(separated[1]), whole.embed_texts(separated[1]))


def test_missing_labels_and_a_wrong_encoder_are_explained(separated):
    unlabelled = replace(separated[0], train=Labelled(), n_known=0)
    with pytest.raises(BoltError, match="needs two known classes"):
        fitted("tan", "bert", unlabelled)
    with pytest.raises(BoltError, match="needs a transformer"):
        fitted("tan", "tfidf", separated[0])


@pytest.mark.slow
def test_the_command_records_how_it_was_scored(bolt, tiny_transformer):
    options = ["--transductive", "--set", "epochs=1", "--set", "full-dev=true", "--json"]
    (result,) = bolt("run", "-m", "deepaligned", "-e", tiny_transformer(), *options).records
    assert result["access"] == ["class-count", "full-dev", "test-texts", "unlabelled"]
    assert [stage["epochs"] for stage in result["details"]["training"].values()] == [1, 1]
