import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForMaskedLM, AutoTokenizer

from bolt_core import create_encoder, load_dataset, run
from bolt_encoders.training.transformer import TrainableTransformer
from bolt_encoders.training.tuned import TunedEncoder, Tuning
from bolt_gcd.published import pretraining
from bolt_gcd.published.corruption import Corruption, joined
from bolt_gcd.published.language_head import language_head

TEXTS = load_dataset("demo").train.texts
MASK = 2


@pytest.fixture
def masked_model(tiny_transformer, tmp_path):
    """Makes a tiny model with a mask token, published with its language-model head or without."""

    def make(kind="bert", has_head=True):
        folder = shutil.copytree(tiny_transformer(kind), tmp_path / kind)
        AutoTokenizer.from_pretrained(folder, mask_token="[UNK]").save_pretrained(folder)
        if has_head:
            torch.manual_seed(0)
            config = AutoConfig.from_pretrained(folder)
            AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
        return str(folder)

    return make


def trainable(folder):
    encoder = create_encoder(folder, {"precision": "fp32"})
    return TrainableTransformer(TunedEncoder(encoder, Tuning("cls")))


def test_corruption_has_the_papers_rates_and_spares_special_tokens(tiny_transformer):
    transformer = trainable(tiny_transformer())
    corruption = Corruption.of(transformer.encoder.tokenizer)
    batch = transformer.tokenise(TEXTS)[np.tile(np.arange(len(TEXTS))[::-1], 10)]
    original = joined(batch).ids
    is_word = original != 0
    torch.manual_seed(0)

    replaced = corruption.replaced(batch).ids
    assert np.mean(replaced[is_word] != original[is_word]) == pytest.approx(0.225, abs=0.01)
    assert np.array_equal(replaced == 0, ~is_word) and 1 not in replaced

    masked, is_selected, true_ids = corruption.masked(batch, MASK)
    shown = masked.ids[masked.grid()[0][is_selected]]
    assert len(true_ids) / is_word.sum() == pytest.approx(0.15, abs=0.01) and 0 not in true_ids
    assert np.mean(shown == MASK) == pytest.approx(0.8, abs=0.02)
    assert np.mean((shown == true_ids)[true_ids != MASK]) == pytest.approx(0.1, abs=0.02)
    assert np.array_equal(joined(batch).ids, original)


@pytest.mark.parametrize("kind", ["bert", "roberta", "distilbert", "mpnet"])
def test_the_head_on_selected_tokens_gives_the_full_heads_loss_and_gradient(masked_model, kind):
    folder = masked_model(kind)
    transformer = trainable(folder)
    head, batch = language_head(transformer, may_be_new=False), transformer.tokenise(TEXTS[:40])
    torch.manual_seed(0)
    ours = head(batch)
    torch.manual_seed(0)
    masked, is_selected, true_ids = head.corruption.masked(batch, MASK)
    positions, is_real = masked.grid()
    labels = np.full(positions.shape, -100)
    labels[is_selected] = true_ids
    whole = AutoModelForMaskedLM.from_pretrained(folder)
    theirs = whole(
        input_ids=torch.as_tensor(np.where(is_real, masked.ids[positions], 1)),
        attention_mask=torch.as_tensor(is_real).long(),
        labels=torch.as_tensor(labels),
    ).loss
    (ours + theirs).backward()
    assert ours.item() == pytest.approx(theirs.item(), abs=1e-5)
    gradients = [
        m.get_input_embeddings().weight.grad for m in (transformer.network.backbone, whole)
    ]
    assert torch.allclose(*gradients, atol=1e-5)


def test_a_model_without_a_head_gets_one_only_on_request(masked_model, tiny_transformer):
    transformer = trainable(masked_model(has_head=False))
    assert language_head(transformer, may_be_new=False) is None
    head = language_head(transformer, may_be_new=True)
    assert head(transformer.tokenise(TEXTS[:8])) > 1
    assert head(transformer.tokenise([""])) == 0
    assert language_head(trainable(tiny_transformer("llama")), may_be_new=True) is None


def test_methods_share_pretraining_and_the_cache_changes_nothing(
    masked_model, no_export, monkeypatch
):
    trained = []
    train = pretraining._train
    monkeypatch.setattr(pretraining, "_train", lambda *a: trained.append(a[1]) or train(*a))
    options = {"encoder": masked_model(), "lar": 0.2, "settings": {"epochs": 1, "restarts": 1}}
    first = run("demo", "pretrained-kmeans", **options)
    assert first.details["training"]["pre-training"]["language-model"]
    again = run("demo", "pretrained-kmeans", **options)
    assert again.cached
    assert replace(again, seconds=first.seconds, cached=first.cached) == first
    run("demo", "geoid", **options)
    assert len(trained) == 1
    run("demo", "dpn", **options)
    assert [recipe.language_model for recipe in trained] == ["labelled-epochs", "full-epochs"]
