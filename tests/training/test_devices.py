"""What GPUs cannot do, tested on a CPU by watching the operators that a fit calls."""

import pytest
import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from bolt_core import BoltError, create_encoder, run
from bolt_encoders import hardware
from bolt_encoders.training.transformer import TrainableTransformer
from bolt_encoders.training.tuned import TunedEncoder, Tuning
from bolt_encoders.transformer.torch_engine import TorchEngine

METHODS = ["knncon", "dyen", "adb", "dpn", "tan", "sdc", "geoid", "bed-adb", "biencoder-maha"]


class MissingOnMps(TorchFunctionMode):
    """Lists the calls that MPS refuses in some version of torch from 2.9 on."""

    def __init__(self):
        super().__init__()
        self.refused, self.has_trained = set(), False

    def __torch_function__(self, function, types, args=(), kwargs=None):
        output = function(*args, **(kwargs or {}))
        self.has_trained |= function is torch.Tensor.backward
        if function in (torch.take, torch.Tensor.take):
            self.refused.add("take")
        if function is torch.cdist and output.requires_grad:
            self.refused.add("the gradient of cdist")
        is_attention = function is functional.scaled_dot_product_attention
        if is_attention and kwargs.get("dropout_p") and not output.requires_grad:
            self.refused.add("attention dropout without gradients")
        return output


@pytest.mark.slow
@pytest.mark.parametrize("name", METHODS)
def test_training_calls_nothing_that_mps_lacks(name, tiny_transformer, easy_dataset, empty_cache):
    with MissingOnMps() as watched:
        run(dataset=easy_dataset, method=name, encoder=tiny_transformer(), settings={"epochs": 1})
    assert watched.has_trained
    assert watched.refused == set()


def test_a_gpu_that_the_wheel_has_no_code_for_is_passed_over(monkeypatch):
    def no_kernel():
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda._lazy_init", no_kernel)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: False)
    monkeypatch.setattr("torch.mps.is_available", lambda: False)
    assert hardware.choose_device() == "cpu"
    with pytest.raises(BoltError, match="no cuda device here that it supports"):
        hardware.choose_device("cuda")


@pytest.fixture
def beyond_fp16(tiny_transformer, tmp_path):
    """A model whose feed-forward layer reaches about a million, as some of bf16 do."""
    from transformers import AutoModel, AutoTokenizer

    model = AutoModel.from_pretrained(tiny_transformer())
    with torch.no_grad():
        model.encoder.layer[0].intermediate.dense.bias += 1_000
        model.encoder.layer[0].output.dense.weight *= 10_000
    model.save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(tiny_transformer()).save_pretrained(tmp_path)
    return create_encoder(str(tmp_path), {"precision": "fp32", "device": "cpu", "cache": False})


def test_a_model_that_overflows_in_fp16_still_encodes(beyond_fp16):
    texts = ["where is my order", "refund"]
    engine = TorchEngine(beyond_fp16.network(), 1, "cpu", "fp16")
    (vectors,) = engine(beyond_fp16.tokenizer(texts))
    assert vectors == pytest.approx(beyond_fp16.encode(texts), abs=0.01)


def test_a_model_that_overflows_in_fp16_still_trains(beyond_fp16, monkeypatch):
    monkeypatch.setattr("bolt_encoders.training.transformer.half_precision", lambda _: torch.half)
    model = TrainableTransformer(TunedEncoder(beyond_fp16, Tuning()))
    assert model(model.tokenise(["where is my order"])).isfinite().all()
