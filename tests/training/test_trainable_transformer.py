import numpy as np
import pytest
import torch

from bolt_core import BoltError, create_encoder, load_dataset
from bolt_encoders.training.inference import infer
from bolt_encoders.training.transformer import TrainableTransformer
from bolt_encoders.training.tuned import TunedEncoder, Tuning

TEXTS = list(load_dataset("demo").train.texts[::12])


def trainable(folder, readout="mean", trains="all", **settings):
    encoder = create_encoder(
        folder, {"device": "cpu", "precision": "fp32", "cache": False, **settings}
    )
    return TrainableTransformer(TunedEncoder(encoder, Tuning(readout)), trains)


def gradients(model, tokens):
    model.zero_grad()
    vectors = model(tokens)
    vectors.sin().sum().backward()
    return [vectors, *(p.grad for p in model.parameters() if p.requires_grad)]


@pytest.mark.parametrize("kind", ["bert", "mpnet", "roberta", "llama"])
def test_frozen_blocks_run_once_and_change_no_gradient(tiny_transformer, kind):
    model = trainable(tiny_transformer(kind, layers=3), trains=1)
    prepared, rows = model.prepare(TEXTS), np.arange(len(TEXTS))[::-2].copy()
    expected = gradients(model, model.tokenise(TEXTS)[rows])
    with torch.no_grad():
        for parameter in model._frozen.blocks[0].parameters():
            parameter.fill_(np.nan)
    for found, wanted in zip(gradients(model, prepared[rows]), expected, strict=True):
        assert torch.allclose(found, wanted, atol=1e-3)


def test_a_readout_of_every_layer_is_not_replayed(tiny_transformer):
    model = trainable(tiny_transformer(layers=3), "layers", trains=1)
    assert model.prepare(TEXTS).frozen is None
    assert model.width == 3 * 32


def test_only_the_top_block_trains_and_drops_out(tiny_transformer):
    model = trainable(tiny_transformer(), trains=1).train()
    assert {name.split(".")[3] for name in model.tuned().tuning.weights} == {"1"}
    active = [name for name, module in model.network.backbone.named_modules() if module.training]
    assert active
    assert all(name.startswith("encoder.layer.1") for name in active)


@pytest.mark.parametrize("kind", ["bert", "llama"])
@pytest.mark.parametrize("readout", ["own", "mean", "cls", "pooler", "layers"])
def test_a_batch_gives_each_text_the_vector_it_has_alone(tiny_transformer, kind, readout):
    model = trainable(tiny_transformer(kind), readout)
    tokens = model.tokenise(TEXTS)
    alone = torch.cat([model(tokens[[row]]) for row in range(len(tokens))])
    assert torch.allclose(model(tokens), alone, atol=1e-5)
    assert not torch.allclose(alone[0], alone[1], atol=1e-5)


def test_a_tuned_encoder_predicts_with_its_new_weights_through_onnx(tiny_transformer):
    model = trainable(tiny_transformer(), "layers")
    (before,) = infer(model, model.tokenise(TEXTS), "cpu")
    with torch.no_grad():
        model.network.backbone.encoder.layer[1].output.LayerNorm.bias += 1
    tuned = model.tuned()
    shift = tuned.encode(TEXTS) - before
    assert type(tuned._engine).__name__ == "OnnxEngine"
    assert np.allclose(shift, [0] * 32 + [1] * 32, atol=1e-4)
    assert tuned.identity != model.encoder.identity


@pytest.mark.parametrize("kind", ["bert", "mpnet"])
@pytest.mark.parametrize("readout", ["own", "mean", "cls", "pooler", "layers"])
def test_a_tuned_bert_or_mpnet_is_never_traced(tiny_transformer, monkeypatch, kind, readout):
    monkeypatch.delattr("torch.onnx.export")
    model = trainable(tiny_transformer(kind), readout)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    tuned, texts = model.tuned(), [*TEXTS, "order [PAD] " * 60]
    assert np.allclose(
        tuned.encode(texts), tuned.torch_engine()(tuned.tokenizer(texts))[0], atol=1e-4
    )
    assert np.allclose(
        tuned.encode(TEXTS), infer(model, model.tokenise(TEXTS), "cpu")[0], atol=1e-4
    )
    assert type(tuned._engine).__name__ == "OnnxEngine"


def test_bfloat16_is_used_where_the_cpu_has_it_and_stays_close(tiny_transformer, monkeypatch):
    def vectors(is_native, precision):
        monkeypatch.setattr("torch.cpu._is_avx512_bf16_supported", lambda: is_native)
        model = trainable(tiny_transformer(), trains=1, precision=precision)
        return model(model.prepare(TEXTS))

    exact, mixed = vectors(True, "fp32"), vectors(True, "auto")
    assert torch.equal(vectors(False, "auto"), exact)
    assert mixed.dtype == torch.float32
    assert 0 < (mixed - exact).abs().max() < 0.02


def test_the_users_length_limit_beats_the_methods(tiny_transformer):
    def limit(usual, **settings):
        base = create_encoder(tiny_transformer(), settings)
        return TunedEncoder(base, Tuning(), usual).tokenizer.max_length

    assert (limit(60), limit(512), limit(60, max_length=100)) == (60, 128, 100)


def test_tfidf_cannot_be_tuned():
    with pytest.raises(BoltError, match="needs a transformer"):
        TunedEncoder(create_encoder("tfidf"), Tuning())


@pytest.mark.parametrize("kind", ["t5", "albert", "distilbert", "deberta-v2", "gpt2"])
@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_other_architectures_give_the_same_vectors_prepared_or_not(tiny_transformer, kind):
    model = trainable(tiny_transformer(kind), trains=1)
    assert torch.allclose(model(model.prepare(TEXTS)), model(model.tokenise(TEXTS)), atol=1e-4)


@pytest.mark.parametrize(
    "kind", ["bert", "mpnet", "roberta", "xlm-roberta", "llama", "qwen2", "qwen3"]
)
def test_packing_changes_no_vector_and_no_gradient(tiny_transformer, kind):
    model = trainable(tiny_transformer(kind), "own")
    # The last row of the packed grid is longer than the model's 128 positions.
    long = [" ".join(["order"] * words) for words in (120, 80, 80, 80)]
    for texts in (TEXTS, long):
        tokens = model.tokenise(texts)
        model._packs = True
        packed = gradients(model, tokens)
        model._packs = False
        for found, wanted in zip(packed, gradients(model, tokens), strict=True):
            assert found is wanted is None or torch.allclose(found, wanted, atol=1e-3)


@pytest.mark.parametrize("kind", ["bert", "distilbert"])
def test_token_vectors_are_those_of_each_text_alone(tiny_transformer, kind):
    model = trainable(tiny_transformer(kind))
    tokens = model.tokenise([*TEXTS, " ".join(["order"] * 90)])
    for row, vectors in enumerate(model.token_vectors(tokens)):
        alone = model.token_vectors(tokens[[row]])[0]
        assert torch.allclose(vectors[: len(alone)], alone, atol=1e-5)
