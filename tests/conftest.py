import asyncio
import io
import json
import logging
import multiprocessing
import os
import random
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, chdir, closing, contextmanager
from functools import cache
from http.client import HTTPConnection
from pathlib import Path
from unittest import mock
from urllib.parse import urlsplit

import pytest
from hypothesis import settings

from bolt_core.cli.app import main

# The workers have a core each. NumPy and torch read this when they are first imported.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

MIRROR = Path(os.environ.get("BOLT_DATA_MIRROR") or Path(__file__).parents[2] / "shared" / "data")


def pytest_itemcollected(item):
    if {"mirror", "open_tab"} & set(item.fixturenames):
        item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep tests out of the user's cache. BOLT_TEST_CACHE keeps exported models between runs."""
    folder = os.environ.get("BOLT_TEST_CACHE") or tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        # Some tests watch the cache for changes, so workers do not share one.
        patch.setenv("BOLT_CACHE", str(Path(folder, os.environ.get("PYTEST_XDIST_WORKER", ""))))
        yield


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BOLT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def no_export(monkeypatch, empty_cache):
    """Tracing a model takes seconds. Without a trace, torch predicts."""
    monkeypatch.setattr("bolt_encoders.transformer.export._trace", lambda *_: None)


@pytest.fixture
def mirror(monkeypatch):
    if not (MIRROR / "CNIC-DSL").is_dir():
        pytest.skip("needs the benchmark data: set BOLT_DATA_MIRROR to a folder that holds it")
    monkeypatch.setenv("BOLT_DATA_MIRROR", str(MIRROR))
    return MIRROR


def checked(done, status):
    """A finished command, whose exit status is `status`. `.records` holds its `--json` output."""
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    if "--json" in done.args and status == 0:
        done.records = [json.loads(line) for line in done.stdout.splitlines()]
    return done


@pytest.fixture(scope="session")
def bolt():
    """Run a command in this process, which has imported the libraries already."""

    def run(*arguments, status=0, cwd=".", input=""):
        command, logger = ["bolt", *map(str, arguments)], logging.getLogger("bolt")
        streams = {
            name: io.TextIOWrapper(io.BytesIO(content), "utf-8", write_through=True)
            for name, content in {"stdin": input.encode(), "stdout": b"", "stderr": b""}.items()
        }
        with (
            chdir(cwd),
            mock.patch.multiple(sys, argv=command, **streams),
            mock.patch.multiple(logger, handlers=[], propagate=logger.propagate),
            mock.patch("signal.signal"),
            ExitStack() as afterwards,
            pytest.raises(SystemExit) as stop,
        ):
            afterwards.callback(logger.setLevel, logger.level)
            main()
        printed = (streams[name].buffer.getvalue().decode() for name in ("stdout", "stderr"))
        return checked(subprocess.CompletedProcess(command, stop.value.code, *printed), status)

    return run


@pytest.fixture(scope="session")
def bolt_process():
    """Run the installed command, for a test of its imports, environment or limits."""

    def run(*arguments, status=0, **options):
        command = [str(Path(sys.executable).with_name("bolt")), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
        return checked(done, status)

    return run


@pytest.fixture(scope="session")
def bolt_server():
    """Start a command that serves on a free port. The process has its address as `.url`."""

    @contextmanager
    def start(*arguments, **options):
        command = [sys.executable, "-m", "bolt_core", *map(str, arguments), "--port=0", "--json"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **pipes, **options) as process:
            try:
                line = process.stdout.readline()
                assert line, process.stderr.read()
                process.url = json.loads(line)["url"]
                yield process
            finally:
                process.kill()

    return start


@pytest.fixture(scope="session")
def page_server():
    """Call a function such as `review` in a process of its own, which has its address as `.url`.

    It starts far sooner than a command, because it is forked after the imports.
    """
    processes = multiprocessing.get_context("forkserver")

    @contextmanager
    def start(serve, *arguments, **options):
        processes.set_forkserver_preload([serve.__module__, "bolt_workflow.web.local_page"])
        receiver, sender = processes.Pipe(duplex=False)
        options["on_ready"] = sender.send
        process = processes.Process(target=serve, args=arguments, kwargs=options)
        with receiver, sender:
            process.start()
            sender.close()
            try:
                process.url = receiver.recv()
                yield process
            finally:
                process.kill()
                process.join()

    return start


@pytest.fixture(scope="session")
def http():
    """GET, or POST if there is a body. Gives the status and the answer's text."""

    def send(url, body=None, headers=()):
        address = urlsplit(url)
        payload = json.dumps(body).encode() if isinstance(body, dict) else body
        with closing(HTTPConnection(address.netloc, timeout=120)) as connection:
            method = "GET" if body is None else "POST"
            sent = {"Content-Type": "application/json", **dict(headers)}
            connection.request(method, f"{address.path}?{address.query}", payload, sent)
            response = connection.getresponse()
            return response.status, response.read().decode()

    return send


@pytest.fixture(scope="session")
def tiny_transformer(tmp_path_factory):
    """Makes the folder of a small random model of a given type, which knows the demo's words."""

    @cache
    def make(kind="bert", layers=2):
        import torch
        from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
        from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

        from bolt_core import load_dataset

        words = re.findall(r"\w+", " ".join(load_dataset("demo").train.texts).lower())
        tokens = ["[CLS]", "[PAD]", "[UNK]", *sorted(set(words))]
        backend = Tokenizer(models.WordLevel({t: i for i, t in enumerate(tokens)}, "[UNK]"))
        backend.normalizer = normalizers.Lowercase()
        backend.pre_tokenizer = pre_tokenizers.Whitespace()
        backend.post_processor = processors.TemplateProcessing(
            single="[CLS] $A", special_tokens=[("[CLS]", 0)]
        )
        config = AutoConfig.for_model(
            kind,
            vocab_size=len(tokens),
            pad_token_id=1,
            hidden_size=32,
            intermediate_size=64,
            num_hidden_layers=layers,
            num_attention_heads=2,
            num_key_value_heads=2,
            max_position_embeddings=128,
        )
        folder = tmp_path_factory.mktemp(kind)
        torch.manual_seed(0)
        AutoModel.from_config(config).save_pretrained(folder)
        if kind == "llama":
            config.architectures = ["LlamaForCausalLM"]
            config.save_pretrained(folder)
        PreTrainedTokenizerFast(tokenizer_object=backend, pad_token="[PAD]").save_pretrained(folder)
        return str(folder)

    return make


@pytest.fixture(scope="session")
def easy_dataset():
    """Eight classes with four of the demo's words each, which even a tiny network learns."""
    from bolt_core import Dataset, Rows, load_dataset

    words = sorted(set(re.findall(r"[a-z]+", " ".join(load_dataset("demo").train.texts).lower())))
    rng = random.Random(0)
    pools = dict(zip("abcdefgh", zip(*[iter(rng.sample(words, 32))] * 4, strict=True), strict=True))

    def rows(each):
        labels = [*pools] * each
        return Rows([" ".join(rng.choices(pools[c], k=rng.randint(3, 9))) for c in labels], labels)

    return Dataset(name="easy", train=rows(48), dev=rows(12), test=rows(10), classes=[*pools])


#: Each browser's names on PATH, and how to launch it. A stock Firefox is driven by WebDriver BiDi.
BROWSERS = {
    "chromium": (
        ("chromium", "chromium-browser"),
        {"args": ["--disable-gpu", "--disable-quic", "--disable-background-networking"]},
    ),
    "firefox": (("firefox-esr", "firefox"), {"channel": "moz-firefox"}),
}
#: A browser logs these, although the page handles them.
FAILED_REQUESTS = ("Failed to load resource", "The server has stopped")
WINDOWS = {"wide": {"width": 1280, "height": 900}, "narrow": {"width": 420, "height": 740}}


@pytest.fixture(scope="session")
def open_tab():
    """Opens a fresh tab in a headless browser, which is launched once for each process."""
    from playwright.sync_api import expect, sync_playwright

    @cache
    def launch(name):
        commands, options = BROWSERS[name]
        if not (executable := next(filter(None, map(shutil.which, commands)), None)):
            pytest.skip(f"needs {name} on PATH: on Debian, apt-get install {commands[0]}")
        return getattr(playwright, name).launch(executable_path=executable, **options)

    @contextmanager
    def tab(browser, window):
        errors = []

        asyncio._set_running_loop(loop)
        try:
            with launch(browser).new_context(viewport=WINDOWS[window]) as context:
                opened = context.new_page()
                opened.on("pageerror", lambda error: errors.append(error.message))
                opened.on("console", lambda said: said.type == "error" and errors.append(said.text))
                yield opened
        finally:
            asyncio._set_running_loop(None)
        assert not [error for error in errors if not error.startswith(FAILED_REQUESTS)]

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        # Playwright leaves its event loop marked as running, which would stop other tests' loops.
        loop = asyncio.get_running_loop()
        asyncio._set_running_loop(None)
        yield tab
        asyncio._set_running_loop(loop)


@pytest.fixture
def page(open_tab):
    """A wide tab of Chromium. The test fails if the page raises an error or logs one."""
    with open_tab("chromium", "wide") as tab:
        yield tab


@pytest.fixture(params=[f"{browser}-{window}" for browser in BROWSERS for window in WINDOWS])
def every_page(open_tab, request):
    """As `page`, but the test runs in Chromium and in Firefox, wide and narrow."""
    with open_tab(*request.param.split("-")) as tab:
        yield tab


@pytest.fixture(scope="session")
def settled():
    """Waits until a local page has saved everything, and takes the next answer."""

    def wait(tab):
        tab.locator("body:not(.busy) #status", has_not_text="Saving").wait_for(state="attached")

    return wait
