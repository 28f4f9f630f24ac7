import subprocess
import sys

import numpy as np
import pytest

from bolt_core import BoltError, create_encoder, load_dataset
from bolt_core.specs import Spec
from bolt_encoders import hardware
from bolt_encoders.options import ALIASES

TRAIN = ("torch", "transformers", "onnxscript")


@pytest.fixture
def no_torch(monkeypatch):
    for library in TRAIN:
        monkeypatch.setitem(sys.modules, library, None)


@pytest.mark.slow
def test_the_default_methods_run_from_an_empty_cache(empty_cache):
    program = (
        "import sys; from bolt_core import run\n"
        "for name in 'ostc-fast', 'gcd-fast':\n"
        "    run(method=name, settings={'encoder.device': 'cpu'})\n"
        f"assert not sys.modules.keys() & {set(TRAIN)}"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_gpu_without_torch_is_left_alone_unless_it_is_asked_for(no_torch, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name)
    assert hardware.choose_device() == "cpu"
    with pytest.raises(BoltError, match=r"A GPU needs the extra.*\[train\]"):
        hardware.choose_device("cuda")


@pytest.mark.slow
def test_another_architecture_names_the_extra(tiny_transformer, empty_cache, request):
    folder = tiny_transformer("roberta")
    request.getfixturevalue("no_torch")
    for name, settings in (folder, {}), ("words", {"model": "minilm"}):
        with pytest.raises(BoltError, match=r"needs the extra.*\[train\]"):
            create_encoder(name, settings).encode(["hello"])


def test_a_missing_library_names_the_extra_that_holds_it(tmp_path, monkeypatch):
    (metadata := tmp_path / "mine-1.dist-info").mkdir()
    (metadata / "entry_points.txt").write_text("[bolt]\nmine = mine")
    (metadata / "METADATA").write_text(
        "Name: mine\nRequires-Dist: heavy-tools; extra == 'tools'\n"
        "Requires-Dist: heavy>=2; extra == 'train'\n"
    )
    (tmp_path / "mine.py").write_text("import heavy.parts")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(BoltError, match=r"'heavy'.*pip install '\.\[train\]'"):
        Spec(name="mine", summary="", target="mine:Method").load()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["minilm", "multilingual"])
def test_the_published_tokenizer_gives_the_ids_that_transformers_does(name):
    from transformers import AutoTokenizer

    texts = [
        *load_dataset("demo").test.texts[:40],
        "",
        "Où ÇA?",
        "你好，世界",
        "a [MASK] <mask> 👍",
    ]
    expected = AutoTokenizer.from_pretrained(ALIASES[name])(texts).input_ids
    assert create_encoder(name).tokenizer(texts) == expected


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_a_checkpoint_with_a_task_head_runs_as_in_torch(tiny_transformer, tmp_path, dtype):
    from transformers import AutoModelForMaskedLM, AutoTokenizer

    AutoModelForMaskedLM.from_pretrained(tiny_transformer(), dtype=dtype).save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(tiny_transformer()).save_pretrained(tmp_path)
    encoder = create_encoder(str(tmp_path), {"precision": "fp32", "device": "cpu"})
    (expected,) = encoder.torch_engine()(encoder.tokenizer(["where is my order"]))
    encoder.network = None
    assert np.allclose(encoder.encode(["where is my order"]), expected, atol=1e-5)
