"""Models from a hub that the test serves, and from folders."""

import json
import os
import shutil
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import numpy as np
import pytest

from bolt_core import BoltError, create_encoder
from bolt_core.digest import checksum, content_key
from bolt_encoders.transformer.source import ModelSource

COMMIT = "1" * 40
TEXTS = ["where is my order", "refund"]
EXACT = {"precision": "fp32", "device": "cpu"}


@pytest.fixture
def model(tiny_transformer, tmp_path):
    return shutil.copytree(tiny_transformer(), tmp_path / "model")


def write_steps(folder, *kinds):
    steps = [{"type": f"sentence_transformers.models.{kind}", "path": kind} for kind in kinds]
    (folder / "modules.json").write_text(json.dumps(steps))


def edit_config(folder, **changes):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | changes))


@pytest.fixture
def hub(model, tmp_path, monkeypatch, empty_cache):
    """Serves `model` as owner/model. `refusal` is the answer for a file that it lacks."""
    hub = SimpleNamespace(refusal=(404, "EntryNotFound"))

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            file = model / self.path.split("/", 5)[-1]
            body = file.read_bytes() if file.is_file() else b""
            status, code = (200, None) if body else hub.refusal
            self.send_response(status)
            if code:
                self.send_header("X-Error-Code", code)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", sha1(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_GET = do_HEAD

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        settings = {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        }
        for name, value in settings.items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
        hub.go_offline = lambda: monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", 1)
        yield hub
        server.shutdown()


def test_offline_a_file_that_was_never_asked_for_is_not_taken_for_absent(hub, model):
    from huggingface_hub import hf_hub_download

    for file in model.iterdir():
        hf_hub_download("owner/model", file.name)
    write_steps(model, "Transformer", "Pooling", "Normalize")
    hub.go_offline()
    with pytest.raises(BoltError, match=r"modules\.json, which was never downloaded"):
        create_encoder("owner/model", EXACT).encode(TEXTS)


@pytest.mark.parametrize("code", ["EntryNotFound", None], ids=["hub", "mirror"])
def test_a_model_that_ran_online_runs_offline_with_an_empty_cache(hub, empty_cache, code):
    hub.refusal = (404, code)
    online = create_encoder("owner/model", EXACT).encode(TEXTS)
    shutil.rmtree(empty_cache)
    hub.go_offline()
    assert np.array_equal(create_encoder("owner/model", EXACT).encode(TEXTS), online)


@pytest.mark.parametrize("hidden", ["config.json", "model.safetensors"])
def test_a_gated_model_says_so(hub, model, hidden):
    source = ModelSource.find("owner/model") if hidden != "config.json" else None
    (model / hidden).unlink()
    hub.refusal = (401, "GatedRepo")
    with pytest.raises(BoltError, match=r"is gated.*hf auth login"):
        source.file(hidden) if source else create_encoder("owner/model").encode(TEXTS)


@pytest.mark.parametrize("has_config", [True, False], ids=["model2vec", "sentence-transformers"])
def test_a_static_model_says_so(hub, model, has_config):
    write_steps(model, "StaticEmbedding", "Normalize")
    edit_config(model, model_type="model2vec")
    if not has_config:
        (model / "config.json").unlink()
    with pytest.raises(BoltError, match=r"(?i)static ?embedding"):
        create_encoder("owner/model").encode(TEXTS)


@pytest.mark.parametrize("kind", ["unheard-of", "bert"])
def test_a_model_with_code_of_its_own_says_so(model, kind):
    own_code = {"AutoConfig": "mine.Config", "AutoModel": "mine.Model"}
    # As a BERT it would get a third layer of random weights.
    edit_config(model, model_type=kind, auto_map=own_code, num_hidden_layers=3)
    with pytest.raises(BoltError, match="needs code of its own"):
        create_encoder(str(model), EXACT).encode(TEXTS)


def test_overwritten_weights_are_noticed_where_ctime_is_the_time_of_creation(model, monkeypatch):
    stat = Path.stat

    def as_on_windows(path, **options):
        found = stat(path, **options)
        fields = {name: getattr(found, name) for name in dir(found) if name.startswith("st_")}
        return SimpleNamespace(**fields | {"st_ctime_ns": 0}) if model in path.parents else found

    monkeypatch.setattr(Path, "stat", as_on_windows)
    before, weights = ModelSource.find(str(model)).revision, model / "model.safetensors"
    # Stored models name a folder by this very hash.
    assert before == content_key({file.name: checksum(file) for file in model.iterdir()})
    os.utime(weights)
    assert ModelSource.find(str(model)).revision == before
    weights.write_bytes(weights.read_bytes()[:-4] + b"\1\1\1\1")
    os.utime(weights, (1, 1))
    with pytest.raises(BoltError, match="has changed since"):
        ModelSource.find(str(model), before)
