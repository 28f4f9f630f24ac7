"""LOOP and ALUP against `transformers serve`."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from bolt_core import run

pytestmark = pytest.mark.slow

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def server_url():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL, "--device", "cpu"]
    command += ["--dtype", "float32", "--host", "127.0.0.1", "--port", str(port)]
    quiet = {**os.environ, "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=quiet) as server:
        try:
            assert any("Uvicorn running" in line for line in server.stderr)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


@pytest.mark.parametrize("name", ["loop", "alup"])
def test_a_result_names_the_served_model(name, server_url, tiny_transformer, no_export):
    llm = {"llm": MODEL, "llm-url": server_url, "llm-budget": 2}
    settings = {"epochs": 1, "restarts": 1, "llm-timeout": 300, **llm}
    result = run("demo", name, encoder=tiny_transformer(), lar=0.5, settings=settings)
    details = result.details
    assert "llm" in result.access and (details["llm"], details["llm-calls"]) == (MODEL, 2)
    assert details["llm-unparsable"] < 2
    assert details["llm-prompt-tokens"] > details["llm-answer-tokens"] > 0
