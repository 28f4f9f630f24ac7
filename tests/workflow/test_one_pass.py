"""Each command runs the encoder once on each distinct text, with no cache to help it."""

from collections import Counter

import pytest

from bolt_encoders.transformer.encoder import TransformerEncoder
from bolt_workflow import discover, fit, promote

pytestmark = pytest.mark.slow

NO_CACHE = {"encoder.cache": False}


@pytest.fixture
def passes(monkeypatch):
    """How often each model has encoded each text."""
    counts, encode = Counter(), TransformerEncoder._encode

    def counted(self, texts, **options):
        counts.update((self.identity, text) for text in set(texts))
        return encode(self, texts, **options)

    monkeypatch.setattr(TransformerEncoder, "_encode", counted)
    return counts


def table(rows):
    return {"text": [text for text, _ in rows], "label": [label for _, label in rows]}


def assert_once(passes, texts):
    assert set(passes.values()) == {1}
    assert {text.lower() for _, text in passes} >= {text.lower() for text in texts}
    passes.clear()


def test_fit_discover_and_promote(demo, passes, tmp_path, monkeypatch):
    # Some of the traffic then lies outside the sample, and comes in several blocks.
    monkeypatch.setattr("bolt_workflow.discovery.traffic._MOST_SAMPLED", 120)
    monkeypatch.setattr("bolt_workflow.discovery.sorting._TEXTS_A_BLOCK", 32)
    labelled = table(demo.labelled[::2])
    inbox = [text for text, _ in demo.test + demo.labelled[:20]]
    model, found = tmp_path / "model", tmp_path / "found"

    fit(labelled, out=model, settings=NO_CACHE)
    assert_once(passes, labelled["text"])

    options = {"labeled": labelled, "settings": NO_CACHE, "classes": 12}
    cluster = discover(inbox, out=found, **options).new_clusters[0].cluster
    assert_once(passes, inbox + labelled["text"])

    again = discover(inbox[10:], previous=found, **options)
    assert any(each.previous_size for each in again.new_clusters)
    assert_once(passes, inbox[10:])

    (found / "decisions.csv").write_text(
        f"cluster,decision,name,into,text\n{cluster},accept,fresh,,\n"
    )
    assert promote(found, model=model, labeled=labelled, out=tmp_path / "next").old_classes
    assert_once(passes, labelled["text"])


@pytest.mark.parametrize("method", ["gcd-fast", "kmeans", "gcd-tuned"])
def test_discover_without_labels(method, easy_dataset, passes, tiny_transformer, no_export):
    texts = easy_dataset.train.texts[:100]
    settings = NO_CACHE | ({"epochs": 1} if method == "gcd-tuned" else {})
    discover(texts, method=method, encoder=tiny_transformer(), settings=settings)
    assert len({model for model, _ in passes}) == (2 if method == "gcd-tuned" else 1)
    assert_once(passes, texts)
