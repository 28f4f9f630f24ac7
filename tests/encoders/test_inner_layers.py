import numpy as np
import pytest
import torch
from transformers import AutoModel

from bolt_core import create_encoder
from bolt_encoders.transformer.onnx_engine import OnnxEngine

TEXTS = ["where is my order", "refund", "cancel my order please , it is late", "", "refund"]
EXACT = {"precision": "fp32", "device": "cpu"}


def summaries(folder, ids):
    """Of a model of six layers, straight from transformers."""
    with torch.no_grad():
        states = AutoModel.from_pretrained(folder)(torch.tensor([ids]), output_hidden_states=True)
    second, third, fourth = (layer[0] for layer in states.hidden_states[2:5])
    parts = torch.stack([third[1:3].sum(dim=0), second[0], third[0], fourth[0]])
    return torch.nn.functional.normalize(parts).flatten().numpy()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "engine"), [("bert", "onnx"), ("mpnet", "onnx"), ("albert", "onnx"), ("bert", "torch")]
)
def test_inner_layers_are_those_of_transformers(tiny_transformer, kind, engine):
    folder = tiny_transformer(kind, layers=6)
    encoder = create_encoder(folder, EXACT | {"cache": False})
    if engine == "torch":
        encoder._engine = encoder.torch_engine()
    vectors, inner = encoder.encode_layers(TEXTS)
    assert isinstance(encoder._engine, OnnxEngine) == (engine == "onnx")
    assert np.array_equal(vectors, encoder.encode(TEXTS))
    assert (inner.dtype, inner.shape) == (np.float16, (5, 4 * 32))
    for row, ids in zip(inner, encoder.tokenizer(TEXTS), strict=True):
        assert row == pytest.approx(summaries(folder, ids), abs=1e-3)


def test_one_pass_gives_both_and_the_cache_gives_them_exactly(tiny_transformer, empty_cache):
    first, later = (create_encoder(tiny_transformer(), EXACT) for _ in range(2))
    engine, seen = first._engine, []
    first._engine = lambda tokens, *rest: seen.extend(tokens) or engine(tokens, *rest)
    first.encode(TEXTS[:1])
    seen.clear()
    fresh = first.encode_layers(TEXTS)
    assert len(seen) == len(set(TEXTS))
    for cached, computed in zip(later.encode_layers(TEXTS), fresh, strict=True):
        assert np.array_equal(cached, computed)
    assert np.array_equal(later.encode(TEXTS), fresh[0])
    assert "_engine" not in vars(later)
    assert [part.shape for part in later.encode_layers([])] == [(0, 32), (0, 128)]


def test_an_encoder_without_layers_has_no_inner_width():
    encoder = create_encoder("tfidf")
    encoder.fit(TEXTS)
    vectors, inner = encoder.encode_layers(TEXTS)
    assert np.array_equal(vectors, encoder.encode(TEXTS))
    assert inner.shape == (5, 0)
