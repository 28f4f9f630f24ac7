"""A cache that may not be written, as in a container image, is used and left as it is."""

import json

import pytest

from bolt_core import load_dataset
from bolt_core.caching import cached_stage
from bolt_workflow import fit, predict


def protect(folder):
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o555 if path.is_dir() else 0o444)


def times(folder):
    return {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}


def test_what_it_holds_is_used_and_what_it_lacks_is_built_elsewhere(empty_cache):
    entry = cached_stage("kind", "held", lambda folder: (folder / "file").write_text("old"))
    protect(empty_cache)
    before = times(empty_cache)
    assert cached_stage("kind", "held", pytest.fail) == entry
    for kind in ("kind", "other"):
        built = cached_stage(kind, "lacking", lambda folder: (folder / "file").write_text("new"))
        assert (built / "file").read_text() == "new"
    assert times(empty_cache) == before


@pytest.mark.slow
def test_predict_and_serve_run_on_it(empty_cache, tmp_path, bolt_server, http, caplog):
    train, texts = load_dataset("demo").train, ["Where is my parcel?"]
    fit(train.texts[::8], train.labels[::8], out=tmp_path / "model", turns=0)
    protect(empty_cache)
    before = times(empty_cache)
    (answer,) = predict(tmp_path / "model", texts)
    with bolt_server("serve", tmp_path / "model") as server:
        served = json.loads(http(f"{server.url}/predict", {"texts": texts})[1])["predictions"]
    assert served == [pytest.approx(answer, abs=2e-4)]
    assert times(empty_cache) == before
    assert "embedding cache" not in caplog.text
