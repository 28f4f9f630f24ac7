"""An edit to the code that made a cache entry must keep that entry from being used."""

import linecache

import pytest

from bolt_core import create_encoder, run
from bolt_core.benchmark import fingerprint
from bolt_encoders import versions


@pytest.fixture
def edit(monkeypatch):
    """Changes a function's source as the digests read it, and leaves the files alone."""

    def forget():
        fingerprint.code_digest.cache_clear()
        fingerprint._bindings.cache_clear()

    def change(function):
        def edited(file, *rest):
            return [
                line.replace(f"def {function}(", f"def {function}(new, ") for line in read(file)
            ]

        read = linecache.getlines
        monkeypatch.setattr(linecache, "getlines", edited)
        forget()

    yield change
    forget()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "kind", "loss"),
    [
        ("biencoder-maha", "bi-encoders", "pair_loss"),
        ("bed-msp", "mlps", "row_losses"),
        ("llm-energy", "classifiers", "train_classifier"),
        ("deepaligned", "pretraining", "_train"),
    ],
)
def test_an_edited_loss_trains_again(
    method, kind, loss, edit, tiny_transformer, easy_dataset, empty_cache
):
    def entries():
        run(dataset=easy_dataset, method=method, encoder=tiny_transformer(), settings={"epochs": 1})
        return len(list((empty_cache / kind).glob("[!.]*")))

    assert entries() == 1
    edit("knn_contrastive")
    assert entries() == 1
    edit(loss)
    assert entries() == 2


def test_an_edited_inference_path_encodes_again(tiny_transformer, empty_cache, monkeypatch):
    def entries():
        create_encoder(tiny_transformer(), {"precision": "int8"}).encode(["refund"])
        kinds = ("tokenizers", "onnx", "embeddings")
        return [len(list((empty_cache / kind).glob("[!.]*"))) for kind in kinds]

    assert entries() == entries() == [1, 1, 1]
    checksum = versions.checksum
    with monkeypatch.context() as patch:
        patch.setattr(versions, "checksum", lambda f: f.stem == "quantise" or checksum(f))
        versions.source_digest.cache_clear()
        found = entries()
    versions.source_digest.cache_clear()
    assert found == [2, 2, 2]
