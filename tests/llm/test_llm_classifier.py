import json

import numpy as np
import pytest

from bolt_core import (
    BoltError,
    Labelled,
    TrainingSet,
    assert_contract,
    create_method,
    run,
)
from bolt_core.building import method_spec
from bolt_core.protocol import Protocol, make_split
from bolt_encoders.transformer.source import ModelSource
from bolt_llm.openset import classifier, lora, memory
from bolt_llm.openset.lora import LoraEncoder
from bolt_llm.openset.specs import DETECTORS

NAMES = [spec.name for spec in DETECTORS]
QUICK = {"epochs": 25, "patience": None, "learning-rate": 0.001, "batch-size": 32}
SPARSE = TrainingSet(
    train=Labelled(("where is my parcel", "refund please", "money back"), np.array([0, 1, 1])),
    n_known=2,
)


@pytest.fixture(scope="module")
def llama(tiny_transformer):
    return tiny_transformer("llama")


@pytest.fixture
def llama_8b(tmp_path):
    """A configuration of that size, with no weights and no tokenizer."""
    sizes = {
        "hidden_size": 4096,
        "intermediate_size": 14336,
        "num_hidden_layers": 32,
        "num_attention_heads": 32,
        "num_key_value_heads": 8,
        "vocab_size": 128256,
    }
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "llama", **sizes}))
    return str(tmp_path)


@pytest.mark.parametrize("name", NAMES)
def test_contract(name, llama, easy_dataset):
    # The tiny model's head has few weights to spare.
    settings = {**QUICK, "sparsity": 0.2} if name == "llm-dice" else QUICK
    assert_contract(name, dataset=easy_dataset, encoder=llama, settings=settings)


@pytest.mark.parametrize("name", NAMES)
def test_no_dev_and_a_class_of_one_row(name, llama):
    method = create_method(method_spec(name), llama, {"epochs": 1})
    method.fit(SPARSE)
    assert method.details["threshold-from"] == "dev and train"
    assert np.isfinite(method.calibration_.known_scores).all()
    assert np.isfinite(method.predict(["", "refund " * 500]).score).all()
    assert method.predict([]).label.shape == (0,)


def test_the_same_seed_trains_the_same_classifier(llama):
    def head(seed):
        method = create_method(method_spec("llm-msp"), llama, {"epochs": 2})
        return classifier._train(method.encoder, method.settings, SPARSE, seed).head

    assert np.array_equal(head(0), head(0))
    assert not np.array_equal(head(0), head(1))


def test_later_detectors_never_load_the_model(llama, monkeypatch, empty_cache):
    first = run("demo", "llm-msp", encoder=llama, settings={"epochs": 1})
    run("demo", "llm-vim", encoder=llama, settings={"epochs": 1})
    monkeypatch.setattr(LoraEncoder, "network", lambda self: pytest.fail("loaded the model"))
    for name in NAMES:
        later = run("demo", name, encoder=llama, settings={"epochs": 1, "false-reject": 0.2})
        assert later.details["training"] == first.details["training"]
    with pytest.raises(pytest.fail.Exception):
        run("demo", "llm-msp", encoder=llama, settings={"epochs": 1, "lora-rank": 4})


@pytest.mark.parametrize(
    ("kind", "adapted"), [("llama", {"q_proj", "v_proj"}), ("bert", {"query", "key", "value"})]
)
def test_only_the_adapters_are_kept(tiny_transformer, kind, adapted):
    method = create_method(method_spec("llm-msp"), tiny_transformer(kind), {"epochs": 1})
    method.fit(SPARSE)
    weights = method.classifier_.tuning.weights
    assert {name.split(".")[-4] for name in weights} == adapted
    assert all(8 in values.shape and values.any() for values in weights.values())
    assert method.encoder.tokenizer.max_length == 60


def test_the_papers_threshold_is_marked_as_seeing_the_test_texts(llama, easy_dataset):
    settings = {**QUICK, "threshold": "test-min-max"}
    options = {"encoder": llama, "lar": 0.5, "seed": 1}
    assert run(easy_dataset, "llm-msp", **options, settings=QUICK).access == []
    result = run(easy_dataset, "llm-msp", **options, settings=settings)
    assert result.access == ["test-texts"]

    split = make_split(easy_dataset, Protocol(0.5, 0.5), result.access)
    method = create_method(method_spec("llm-energy"), llama, settings, seed=1)
    method.fit(split.training)
    answer = method.predict(split.texts)
    rescaled = (answer.score - answer.score.min()) / np.ptp(answer.score)
    assert np.array_equal(answer.is_unknown, rescaled > 0.5)


def test_a_model_that_cannot_fit_is_refused_from_its_configuration(llama_8b, monkeypatch):
    monkeypatch.setattr(memory, "device_memory", lambda device: 16e9)
    with pytest.raises(BoltError, match="needs over 30 GB in 32 bits, and the cpu has 16 GB"):
        run("demo", "llm-msp", encoder=llama_8b, settings={"encoder.device": "cpu"})


def test_large_models_take_four_bits_on_cuda(llama, llama_8b, monkeypatch):
    small, large = ModelSource.find(llama), ModelSource.find(llama_8b)
    monkeypatch.setattr(memory, "device_memory", lambda device: 16e9)
    monkeypatch.setattr(memory, "find_spec", lambda name: True)
    assert [memory.choose_bits(model, "cuda", "auto") for model in (small, large)] == [32, 4]
    with pytest.raises(BoltError, match="need a CUDA GPU"):
        memory.choose_bits(small, "cpu", 4)
    monkeypatch.setattr(memory, "find_spec", lambda name: None)
    with pytest.raises(BoltError, match="pip install bitsandbytes"):
        memory.choose_bits(large, "cuda", "auto")


@pytest.mark.slow
def test_the_command_runs_the_default_model(bolt):
    arguments = ["-m", "llm-knn", "--kcr", 0.17, "--lar", 0.5, "--split", "dev", "--json"]
    (result,) = bolt("run", *arguments, "--set", "epochs=1").records
    assert result["encoder"] == "HuggingFaceTB/SmolLM2-135M-Instruct"
    assert result["details"]["training"]["classifier"]["epochs"] == 1
    assert result["metrics"]["auroc"] > 50


def test_four_bits_spare_the_pooler_which_a_bert_may_lack(tiny_transformer, monkeypatch):
    from transformers import AutoModel
    from transformers.quantizers.quantizers_utils import should_convert_module

    monkeypatch.setattr("torch.cuda.current_device", lambda: 0)
    spared = lora._in_four_bits()["quantization_config"].llm_int8_skip_modules
    modules = AutoModel.from_pretrained(tiny_transformer()).named_modules()
    linear = [name for name, module in modules if type(module).__name__ == "Linear"]
    assert [name for name in linear if not should_convert_module(name, spared)] == ["pooler.dense"]
