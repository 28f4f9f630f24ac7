"""Installs each extra alone, outside the checkout, and runs its main jobs. See `make check-dist`.

It is no pytest test, because it downloads every dependency again.
"""

import json
import os
import subprocess
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import Request, urlopen

ROOT = Path(__file__).resolve().parents[2]
UV = [sys.executable, "-m", "uv", "--quiet"]
ENCODE = "from bolt_core import create_encoder; create_encoder('minilm').encode(['hello'])"
ENCODERS = [["-e", "minilm"], ["-e", "multilingual"]]
DEMO_FILES = ["python", ROOT / "examples/demo_files.py"]
WORKFLOW = [
    job
    for encoder in ENCODERS
    for job in (
        ["bolt", "fit", "labelled.csv", "-o", "model", *encoder],
        ["bolt", "predict", "model", "--text", "Where is my parcel?"],
        ["bolt", "discover", "inbox.csv", "--labeled", "labelled.csv", "-o", encoder[1], *encoder],
    )
]
JOBS = {
    "datasets": [DEMO_FILES],
    "encoders": [["python", "-c", ENCODE]],
    "ostc": [["bolt", "run", "-m", "ostc-fast", *encoder] for encoder in ENCODERS],
    "gcd": [["bolt", "run", "-m", "gcd-fast", *encoder] for encoder in ENCODERS],
    "llm": [["bolt", "run", "-m", "llm-tempscale", "-e", "minilm", "--set", "epochs=1"]],
    "biencoder": [["bolt", "run", "-m", "biencoder-maha", "-e", "minilm"]],
    "workflow": [DEMO_FILES, *WORKFLOW],
    "serve": [DEMO_FILES, *WORKFLOW],
    "report": [["bolt", "report", ROOT / "results/tuned.jsonl", "-o", "report.html"]],
}
WITH_TORCH = {"llm", "biencoder"}
MOST_MEGABYTES = 600
PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
PLATFORMS = [
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
]


def our_wheels(folder):
    """Constraints by path, so that a stranger's package of the same name cannot stand in."""
    wheels = {wheel.name.partition("-")[0]: wheel for wheel in ROOT.glob("dist/*.whl")}
    (folder / "ours.txt").write_text("".join(f"{n} @ {w.as_uri()}\n" for n, w in wheels.items()))
    return ["--constraint", folder / "ours.txt"]


def check(extra, source, folder):
    programs = folder / "venv/bin"
    environment = {**os.environ, "BOLT_CACHE": str(folder / "cache"), "PYTHONPATH": ""}
    options = {"cwd": folder, "env": environment, "stdout": subprocess.PIPE, "text": True}

    def call(*command):
        subprocess.run(command, check=True, **options)

    call(*UV, "venv", "--seed", "--python", sys.executable, programs.parent)
    if source == "wheels":
        name = "bolt-workflow[serve]" if extra == "serve" else f"bolt-{extra}"
        call(*UV, "pip", "install", "--python", programs / "python", *our_wheels(folder), name)
    else:
        call(programs / "pip", "install", "-q", f"bolt-open-world[{extra}] @ git+{ROOT.as_uri()}")
    for program, *arguments in JOBS[extra]:
        call(programs / program, *arguments)
    if (extra, source) == ("workflow", "git"):  # It brings Parquet, and so has no size limit.
        call(programs / "bolt", "predict", "model", "inbox.csv", "-o", "answers.parquet")
    if extra == "serve":
        check_serving(programs, options)

    usage = subprocess.run(["du", "-sk", programs.parent], check=True, **options).stdout
    megabytes = int(usage.split()[0]) * 1024 / 1e6
    print(f"[{extra}] runs from {source}, in {megabytes:.0f} MB", flush=True)
    if extra not in WITH_TORCH:
        assert megabytes <= MOST_MEGABYTES or (extra, source) == ("workflow", "git")
        assert not list(programs.parent.glob("lib/*/site-packages/torch"))
    if extra == "gcd":
        command = [programs / "bolt", "run", "-m", "gcd-tuned"]
        refused = subprocess.run(command, stderr=subprocess.PIPE, **options)
        assert refused.returncode == 2 and "[train]" in refused.stderr, refused.stderr


def check_serving(programs, options):
    command = [programs / "bolt", "serve", "model", "--port=0", "--json"]
    with subprocess.Popen(command, **options) as server:
        try:
            url = json.loads(server.stdout.readline())["url"].rstrip("/")
            body = json.dumps({"texts": ["Where is my parcel?"]}).encode()
            request = Request(f"{url}/predict", body, {"Content-Type": "application/json"})
            with urlopen(request, timeout=60) as answer:
                assert b"track_order" in answer.read()
        finally:
            server.terminate()


def check_wheels(folder):
    """Every dependency has a wheel for each platform, so no user needs a compiler."""
    wanted = "bolt-workflow[serve]\nbolt-llm\nbolt-biencoder\nbolt-report\nbolt-core[dask]\n"
    wanted += "bolt-datasets[parquet]\n"
    # The oldest macOS that PyTorch and ONNX Runtime still build for.
    environment = {**os.environ, "MACOSX_DEPLOYMENT_TARGET": "14.0"}
    for python, platform in product(PYTHONS, PLATFORMS):
        target = ["--python-version", python, "--python-platform", platform]
        command = [*UV, "pip", "compile", "-", "--only-binary=:all:", *target, *our_wheels(folder)]
        subprocess.check_output(command, input=wanted, env=environment, text=True)
        print(f"Wheels resolve for Python {python} on {platform}", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or [*JOBS, "wheels"]:
        with TemporaryDirectory() as first, TemporaryDirectory() as second:
            if name == "wheels":
                check_wheels(Path(first))
            else:
                check(name, "wheels", Path(first))
                check(name, "git", Path(second))
