"""An exported model needs nothing but its folder, and every model says where it came from."""

import json
import os
import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path

import pandas as pd
import pytest

from bolt_core import BoltError, create_encoder
from bolt_workflow import Classifier, discover, evaluate, export, fit, predict, promote
from bolt_workflow.provenance import Provenance

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def home(tmp_path_factory, demo, write_csv):
    """A folder with labelled rows, a `minilm` model of them, and its export."""
    folder = tmp_path_factory.mktemp("export")
    fit(write_csv(folder / "labelled.csv", demo.labelled), out=folder / "model", turns=0)
    export(folder / "model", folder / "exported")
    return folder


@pytest.fixture
def texts(demo):
    return [*(text for text, _ in demo.test[::4]), "", "Who won the cup? " * 200]


def size(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def test_it_runs_moved_read_only_offline_and_without_torch(home, texts, tmp_path):
    moved, bare = shutil.copytree(home / "exported", tmp_path / "moved"), tmp_path / "bare"
    bare.mkdir()
    for path in [moved, *moved.rglob("*")]:
        path.chmod(0o555)
    program = (
        "import json, sys\n"
        "sys.modules.update(dict.fromkeys(['torch', 'transformers', 'onnx', 'huggingface_hub']))\n"
        "from bolt_workflow import predict\n"
        "print(json.dumps(predict(sys.argv[1], json.load(sys.stdin))))"
    )
    kept = {name: os.environ[name] for name in os.environ.keys() & {"PATH", "PYTHONPATH"}}
    done = subprocess.run(
        [sys.executable, "-c", program, moved],
        input=json.dumps(texts),
        env={**kept, "OMP_NUM_THREADS": "1", "HOME": str(bare), "TMPDIR": str(bare)},
        capture_output=True,
        text=True,
    )
    assert done.stderr == ""
    source = Classifier.load(home / "model", {"device": "cpu"})
    assert json.loads(done.stdout) == predict(source, texts)
    assert list(bare.iterdir()) == []
    assert size(moved) - size(home / "model") < 37e6


@pytest.mark.parametrize("method", ["ostc-fast", "ostc-tuned"])
def test_a_local_encoder_may_go(method, tiny_transformer, demo, texts, tmp_path, request):
    encoder = shutil.copytree(tiny_transformer(), tmp_path / "encoder")
    rows = zip(*demo.labelled[::3], strict=True)
    options = {"method": method, "encoder": str(encoder), "settings": {"encoder.device": "cpu"}}
    fit(*rows, out=tmp_path / "model", turns=0, **options)
    expected = predict(tmp_path / "model", texts)
    export(tmp_path / "model", tmp_path / "exported")
    shutil.rmtree(encoder)
    cache = request.getfixturevalue("empty_cache")

    exported = Classifier.load(tmp_path / "exported")
    assert predict(exported, texts) == expected
    assert predict(export(exported, tmp_path / "again"), texts) == expected
    assert exported.description["encoder"] == "encoder"
    assert not cache.exists()


def test_an_unsaved_tfidf_model_is_exported(demo, texts, tmp_path):
    model = fit(*zip(*demo.labelled[::3], strict=True), encoder="tfidf", turns=0)
    exported = export(model, tmp_path / "exported")
    assert predict(exported, texts) == predict(model, texts)
    assert (exported.provenance.parent, exported.provenance.training_checksum) == (None, None)


def test_what_predicts_in_torch_is_refused(tiny_transformer, no_export, demo, tmp_path):
    rows = zip(*demo.labelled[::6], strict=True)
    model = fit(*rows, encoder=tiny_transformer("electra"), turns=0)
    with pytest.raises(BoltError, match=r"cannot be exported, because it runs .* in PyTorch"):
        export(model, tmp_path / "exported")
    assert not (tmp_path / "exported").exists()
    with pytest.raises(BoltError, match="The encoder words cannot be exported"):
        create_encoder("words").bundle()


def test_the_command_loses_nothing(bolt, home, tmp_path):
    model = home / "model"
    assert "is also the input" in bolt("export", model, "-o", model, status=2).stderr
    (tmp_path / "notes.txt").write_text("mine")
    assert "would be lost" in bolt("export", model, "-o", tmp_path, status=2).stderr
    for _ in range(2):
        (done,) = bolt("export", model, "-o", tmp_path / "out", "--json").records
    assert (done["bytes"], done["parent"]) == (size(tmp_path / "out"), Classifier.load(model).id)


def test_a_changed_graph_is_noticed(home, tmp_path):
    copy = shutil.copytree(home / "exported", tmp_path / "copy")
    next(copy.rglob("model.onnx")).write_bytes(b"other")
    with pytest.raises(BoltError, match=r"model\.onnx is missing or has changed"):
        Classifier.load(copy)


def test_each_model_names_its_parent_and_keeps_the_encoder(home, demo, tmp_path, empty_cache):
    labelled, folder = home / "labelled.csv", home / "exported"
    first, exported = Classifier.load(home / "model"), Classifier.load(folder)
    age = datetime.now(UTC) - datetime.fromisoformat(first.provenance.created)
    assert timedelta(0) <= age < timedelta(hours=1)

    test = [{"text": text, "label": label} for text, label in demo.test]
    evaluate(folder, test, precision=0.6, out=tmp_path / "strict")
    inbox = [text for text, _ in demo.test]
    found = discover(inbox, labeled=labelled, classes=12, encoder="tfidf", out=tmp_path / "found")
    (tmp_path / "found/decisions.csv").write_text(
        f"cluster,decision,name,into,text\n{found.new_clusters[0].cluster},accept,fresh,,\n"
    )
    done = promote(tmp_path / "found", model=folder, labeled=labelled, out=tmp_path / "next")

    def lineage(model):
        made = model.provenance
        return made.made_by, made.parent, made.training_checksum

    given, enlarged = (sha256(f.read_bytes()).hexdigest() for f in (labelled, done.training_file))
    strict, promoted = Classifier.load(tmp_path / "strict"), Classifier.load(tmp_path / "next")
    assert lineage(first) == ("fit", None, given)
    assert lineage(exported) == ("export", first.id, given)
    assert lineage(strict) == ("evaluate", exported.id, given)
    assert lineage(promoted) == ("promote", exported.id, enlarged)
    assert done.classifier.id == promoted.id
    assert len({first.id, exported.id, strict.id, promoted.id}) == 4
    for model in (strict, promoted):
        assert predict(model, ["Where is my parcel?"])[0]["nearest"] in model.classes
    assert not (empty_cache / "onnx").exists()


def test_a_model_without_a_record_has_an_id_alone():
    released = Classifier.load(Path(__file__).parents[1] / "release/62dcc20/fast-nearness")
    assert (len(released.id), released.provenance) == (32, Provenance())


def test_the_dask_recipe_gives_what_predict_does(home, texts, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/how-to/large-files.md").read_text("utf-8")
    (recipe,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    Path("exported").symlink_to(home / "exported")
    inbox = pd.DataFrame({"id": "007", "text": [*texts, "NA", "two\nlines"]})
    inbox.to_csv("inbox.csv", index=False)
    exec(recipe, names := {})

    expected = predict("exported", inbox).astype(
        {"id": "string", "text": "string", **names["ADDED"]}
    )
    pd.testing.assert_frame_equal(
        pd.read_parquet("classified"),
        expected,
        atol=2e-4,
        check_index_type=False,
        check_names=False,
    )
    none = names["classify"](inbox.astype("string")[:0])
    assert none.dtypes.to_dict() == expected.dtypes.to_dict()
