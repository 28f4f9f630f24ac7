import subprocess
import sys

import numpy as np
import pytest

from bolt_core import (
    BoltError,
    Labelled,
    TrainingSet,
    assert_contract,
    create_method,
    load_dataset,
    run,
)
from bolt_core.building import method_spec
from bolt_core.model_folder import SavedModel, load_model, save_model
from bolt_core.protocol import Protocol, make_split
from bolt_workflow import fit

WORD_LEVEL = ["doc", "deepunk", "scl"]
SEVEN = [*WORD_LEVEL, "ab", "adb", "knncon", "dyen"]
# Enough training for a tiny random model to learn the easy dataset.
QUICK = {
    "doc": {"epochs": 4, "batch-size": 16},
    "deepunk": {"epochs": 6, "learning-rate": 5e-3},
    "scl": {"epochs": 4, "batch-size": 32},
    "ab": {"epochs": 5},
    "adb": {"epochs": 15, "batch-size": 32, "learning-rate": 1e-2},
    "knncon": {"epochs": 15, "batch-size": 32, "learning-rate": 1e-2, "queue": 200},
    "dyen": {"epochs": 15, "learning-rate": 1e-2},
}
SPARSE = TrainingSet(
    train=Labelled(("where is my zyzzyva parcel", "refund please", "退款"), np.array([0, 1, 1])),
    n_known=2,
)


@pytest.fixture
def quick(tiny_transformer, no_export):
    def options(name, **settings):
        if name in WORD_LEVEL:
            words = {} if name == "doc" else {"encoder.model": tiny_transformer()}
            return {"settings": {**QUICK[name], **words, **settings}}
        encoder = "tfidf" if name == "ab" else tiny_transformer()
        return {"encoder": encoder, "settings": {**QUICK[name], **settings}}

    return options


@pytest.mark.slow
@pytest.mark.parametrize("name", SEVEN)
def test_contract(name, quick, easy_dataset):
    assert_contract(name, dataset=easy_dataset, **quick(name))


@pytest.mark.parametrize("name", WORD_LEVEL)
def test_a_transformer_supplies_frozen_token_vectors(name, tiny_transformer, tmp_path):
    method = create_method(method_spec(name), tiny_transformer(), {"epochs": 1})
    method.fit(SPARSE)
    save_model(SavedModel(method_spec(name), method, ["a", "b"]), tmp_path / "model")
    loaded = load_model(tmp_path / "model").method
    assert loaded.details["word-vectors"] == f"the last layer of {tiny_transformer()}"
    assert not any(weight.startswith("embed") for weight in loaded.weights_)
    assert loaded.predict(["refund"]).score == pytest.approx(method.predict(["refund"]).score)


@pytest.mark.parametrize("name", SEVEN)
def test_no_dev_and_a_class_of_one_row(name, quick, tmp_path):
    method = create_method(method_spec(name), **quick(name, epochs=2))
    method.fit(SPARSE)
    assert {stage["epochs"] for stage in method.details["training"].values()} == {2}
    answer = method.predict(["", "refund " * 5000, "\ud800"])
    assert np.isfinite(answer.score).all()
    assert np.array_equal(answer.class_scores.argmax(axis=1), answer.nearest)
    assert method.predict([]).label.shape == (0,)
    save_model(SavedModel(method_spec(name), method, ["a", "b"]), tmp_path / "model")
    assert not any(b"zyzzyva" in file.read_bytes() for file in (tmp_path / "model").iterdir())


def test_one_class_is_refused():
    with pytest.raises(BoltError, match="two known"):
        run("demo", "doc", kcr=0.05)


def test_a_diverging_run_gives_no_score(quick):
    with pytest.raises(BoltError, match="diverged"):
        run("demo", "dyen", **quick("dyen", **{"learning-rate": 1e30, "epochs": 2}))


def test_adb_radii_leave_the_encoder_as_it_was(quick):
    data = make_split(load_dataset("demo"), Protocol(0.25, 0.5), ()).training
    slow, fast = (
        create_method(method_spec("adb"), **quick("adb", epochs=2, radius_rate=rate))
        for rate in (0.01, 1)
    )
    slow.fit(data)
    fast.fit(data)
    assert np.array_equal(slow.encoder.encode(["refund"]), fast.encoder.encode(["refund"]))
    assert np.array_equal(slow.spheres_.centres, fast.spheres_.centres)
    assert not np.allclose(slow.spheres_.radii, fast.spheres_.radii)


def test_knncon_resumes_with_its_queue_and_key_encoder(quick, monkeypatch):
    from bolt_ostc.published.knncon import MomentumKeys

    def scores():
        method = create_method(method_spec("knncon"), **quick("knncon", epochs=4, momentum=0.5))
        method.fit(SPARSE)
        return method.predict(["refund", "parcel"]).class_scores

    def follow_twice(keys, follow=MomentumKeys.follow):
        calls.append(follow(keys))
        if len(calls) == 3:
            raise KeyboardInterrupt

    expected, calls = scores(), []
    monkeypatch.setenv("BOLT_CHECKPOINT_SECONDS", "0")
    monkeypatch.setattr(MomentumKeys, "follow", follow_twice)
    with pytest.raises(KeyboardInterrupt):
        scores()
    assert np.array_equal(scores(), expected)
    assert len(calls) == 5


def test_false_reject_sets_the_share_of_dev_rows_rejected(quick):
    data = make_split(load_dataset("demo"), Protocol(1.0, 1.0), ()).training
    options = quick("scl", epochs=1, false_reject=0.3, threshold_from="dev")
    method = create_method(method_spec("scl"), **options)
    method.fit(data)
    answer = method.predict(data.dev.texts)
    assert answer.score == pytest.approx(method.calibration_.known_scores)
    assert answer.is_unknown.mean() == pytest.approx(0.3, abs=1 / len(data.dev))


@pytest.mark.slow
def test_the_command_runs_adb_on_minilm(bolt):
    arguments = ["-m", "adb", "-e", "minilm", "--kcr", 0.25, "--json"]
    settings = ["--set", "epochs=6", "--set", "learning-rate=1e-3", "--set", "batch-size=16"]
    (result,) = bolt("run", *arguments, *settings).records
    assert set(result["details"]["training"]) == {"classifier", "radii"}
    assert result["encoder"] == "minilm"
    assert result["metrics"]["auroc"] > 65


def test_listing_shows_paper_and_departures_without_heavy_imports(bolt):
    shown = bolt("list", "methods", "adb").stdout
    assert all(words in shown for words in ("AAAI 2021", "radius-rate", "departures"))
    script = "import sys, bolt_core; bolt_core.list_installed(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "numpy", "sklearn"} & set(modules)


@pytest.mark.slow
def test_a_fine_tuned_model_is_fitted_saved_and_served(
    bolt, tiny_transformer, easy_dataset, tmp_path
):
    rows = zip(easy_dataset.train.texts, easy_dataset.train.labels, strict=True)
    (tmp_path / "rows.csv").write_text("text,label\n" + "".join(f"{t},{c}\n" for t, c in rows))
    model = tmp_path / "model"
    options = {"method": "knncon", "encoder": tiny_transformer(), "settings": QUICK["knncon"]}
    fit(tmp_path / "rows.csv", out=model, turns=0, **options)
    (answer,) = bolt("predict", model, "--text", easy_dataset.test.texts[0], "--json").records
    assert answer["nearest"] == easy_dataset.test.labels[0]
