import pickle
import sqlite3

import numpy as np
import psutil
import pytest
import torch
from sentence_transformers import SentenceTransformer

from bolt_core import BoltError, create_encoder, load_dataset
from bolt_encoders.options import ALIASES
from bolt_encoders.transformer.batching import length_batches, pack, packed_batches
from bolt_encoders.transformer.network import pool
from bolt_encoders.transformer.torch_engine import TorchEngine
from bolt_encoders.vectors import unit

ODD_TEXTS = ["", " ", "你好，世界", "word " * 2000, " " * 5000 + "late words", "nul\0byte"]


@pytest.fixture(scope="module")
def texts():
    return [*load_dataset("demo").test.texts[:40], *ODD_TEXTS]


@pytest.fixture(scope="module")
def minilm():
    return create_encoder("minilm", {"cache": False, "device": "cpu"})


@pytest.fixture(scope="module")
def reference():
    return SentenceTransformer(ALIASES["minilm"], device="cpu")


@pytest.mark.slow
def test_int8_stays_close_to_sentence_transformers(minilm, reference, texts):
    assert minilm.precision == "int8"
    assert (minilm.encode(texts) * reference.encode(texts)).sum(axis=1).min() > 0.98


@pytest.mark.slow
def test_int8_gives_the_same_vector_in_any_batch(minilm, texts):
    alone = np.vstack([minilm.encode([text]) for text in texts])
    np.testing.assert_allclose(minilm.encode(texts[::-1] * 2)[: len(texts)][::-1], alone, atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_torch_engine_matches_sentence_transformers(minilm, reference, texts, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    precision, tolerance = {"cpu": ("fp32", 1e-5), "cuda": ("fp16", 2e-3)}[device]
    engine = TorchEngine(minilm.network(), minilm.tokenizer.pad_id, device, precision)
    np.testing.assert_allclose(
        engine(minilm.tokenizer(texts))[0], reference.encode(texts), atol=tolerance
    )


@pytest.mark.slow
def test_a_local_model_follows_its_own_configuration(reference, texts, tmp_path):
    from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer

    transformer = Transformer(
        ALIASES["minilm"], max_seq_length=16, config_kwargs={"num_hidden_layers": 1}
    )
    pooling = Pooling(384, pooling_mode=("max", "mean"), include_prompt=False)
    model = SentenceTransformer(
        modules=[
            transformer,
            pooling,
            Dense(768, 32, use_residual=True),
            Dense(32, 32, use_residual=True),
            Dense(32, 32),
        ],
        truncate_dim=20,
        prompts={"query": "query: "},
        default_prompt_name="query",
        device="cpu",
    )
    model.save(str(tmp_path), create_model_card=False)
    encoder = create_encoder(str(tmp_path), {"precision": "fp32", "device": "cpu"})
    np.testing.assert_allclose(encoder.encode(texts[:40]), model.encode(texts[:40]), atol=1e-4)

    pinned = encoder.pinned()
    with (tmp_path / "config.json").open("a") as config:
        config.write(" ")
    with pytest.raises(BoltError, match="has changed since"):
        create_encoder(pinned.name, pinned.settings).encode(["hello"])


def test_a_long_text_holds_no_score_for_each_pair_of_tokens(tiny_transformer, tmp_path):
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    sizes = {"max_position_embeddings": 4096, "num_attention_heads": 16}
    config = AutoConfig.from_pretrained(tiny_transformer(layers=1), **sizes)
    AutoModel.from_config(config).save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(tiny_transformer(layers=1)).save_pretrained(tmp_path)
    encoder = create_encoder(str(tmp_path), {"precision": "fp32", "device": "cpu", "cache": False})
    texts = ["refund", "order " * 3_000, "where is it"]
    short = encoder.encode(texts[::2])
    # The scores of 16 heads would take 576 MB, which ONNX Runtime would then keep.
    before = psutil.Process().memory_info().rss
    vectors = encoder.encode(texts)
    assert psutil.Process().memory_info().rss - before < 200e6
    assert np.array_equal(vectors[::2], short)


@pytest.mark.slow
def test_cached_vectors_are_exact_and_need_no_engine(minilm, texts):
    create_encoder("minilm", {"device": "cpu"}).encode(texts)
    warm = create_encoder("minilm", {"device": "cpu"})
    np.testing.assert_allclose(warm.encode(texts), minilm.encode(texts), atol=1e-6)
    assert "_engine" not in vars(warm)


@pytest.mark.slow
def test_a_damaged_cache_costs_only_time(minilm, monkeypatch, caplog, tmp_path):
    damaged = tmp_path / "damaged"
    damaged.write_bytes(b"not a database" * 100)
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path, **options: connect(damaged, **options))
    vectors = create_encoder("minilm", {"device": "cpu"}).encode(["hello"])
    np.testing.assert_allclose(vectors, minilm.encode(["hello"]), atol=1e-6)
    assert "without the embedding cache" in caplog.text


@pytest.mark.slow
def test_an_encoder_in_use_can_go_to_another_process(minilm):
    vectors = minilm.encode(["hello", "lone \ud800 surrogate"])
    assert np.allclose(pickle.loads(pickle.dumps(minilm)).encode(["hello"]), vectors[:1], atol=1e-6)
    assert np.allclose(unit(vectors), vectors, atol=1e-5)
    assert minilm.encode([]).shape == (0, 384)


@pytest.mark.parametrize(
    ("language", "name"), [("en", "minilm"), ("zh", "multilingual"), ("mul", "multilingual")]
)
def test_the_default_follows_the_language(language, name):
    assert create_encoder(language=language).name == name


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("cls", 1),
        ("mean", 3),
        ("max", 6),
        ("lasttoken", 2),
        ("weightedmean", 19 / 6),
        ("mean_sqrt_len_tokens", 9 / 3**0.5),
    ],
)
def test_pooling_ignores_padding(mode, expected):
    tokens = torch.tensor([[[1.0], [6.0], [2.0], [100.0]]])
    assert pool(tokens, torch.tensor([[1, 1, 1, 0]]), mode).item() == pytest.approx(expected)


def test_batches_keep_to_the_token_budget():
    lengths = [3, 9, 3, 4, 3, 3]
    assert length_batches(lengths, 9, padded=False) == [[1], [3], [0, 2, 4], [5]]
    assert length_batches(lengths, 8, padded=True) == [[1], [3, 0], [2, 4], [5]]
    assert packed_batches(lengths, 8) == [[1], [3, 0], [2, 4], [5]]
    assert packed_batches(lengths, 16) == [[1, 3, 0], [2, 4, 5]]


def test_packing_groups_the_neighbours_of_one_length():
    ids, groups = pack([[7, 8, 9], [1, 2], [3, 4], [5]])
    assert ids.tolist() == [7, 8, 9, 1, 2, 3, 4, 5]
    assert [group.tolist() for group in groups] == [[[0, 1, 2]], [[3, 4], [5, 6]], [[7]]]


@pytest.mark.parametrize("kind", ["bert", "mpnet"])
@pytest.mark.parametrize("precision", ["int8", "fp32"])
def test_a_packed_text_sees_none_of_its_neighbours(tiny_transformer, texts, kind, precision):
    settings = {"precision": precision, "device": "cpu", "cache": False, "max-length": 64}
    encoder = create_encoder(tiny_transformer(kind), settings)
    tokens = encoder.tokenizer(texts)
    packed = np.hstack(encoder._engine(tokens, with_inner=True))
    alone = np.vstack([np.hstack(encoder._engine([ids], with_inner=True)) for ids in tokens])
    np.testing.assert_allclose(packed, alone, atol=1e-5)
    exact = np.hstack(encoder.torch_engine()(tokens, with_inner=True))
    np.testing.assert_allclose(packed, exact, atol=1e-4 if precision == "fp32" else 0.05)


@pytest.mark.parametrize(("kind", "limit"), [("bert", 128), ("mpnet", 126), ("roberta", 126)])
def test_a_text_is_cut_to_the_positions_that_hold_tokens(tiny_transformer, kind, limit):
    encoder = create_encoder(tiny_transformer(kind), {"device": "cpu", "cache": False})
    assert len(encoder.tokenizer(["order " * 500])[0]) == limit
    assert np.isfinite(encoder.encode(["order " * 500])).all()
