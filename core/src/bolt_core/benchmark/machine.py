"""What a result records of the process that made it."""

import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from threading import Event, Thread
from typing import Any

import psutil

_LIBRARIES = {"numpy", "scipy", "scikit-learn", "torch", "transformers", "onnxruntime", "peft"}
_SECONDS_BETWEEN_SAMPLES = 0.02
_MEGABYTE = 1e6


@cache
def versions() -> dict[str, str]:
    """Python, every plugin, and the libraries that shape the numbers."""
    found = {
        name: each.version
        for each in distributions()
        if (name := each.name) in {"bolt-core", *_LIBRARIES}
        or each.entry_points.select(group="bolt")
    }
    return {"python": platform.python_version(), **dict(sorted(found.items()))}


def hardware() -> dict[str, Any]:
    threads = os.environ.get("OMP_NUM_THREADS", "")
    cuda = _cuda_in_use()
    return {
        "cpu": _processor(),
        "threads": int(threads) if threads.isdigit() else os.cpu_count(),
        "gpu": cuda.get_device_name() if cuda else None,
    }


@contextmanager
def peak_memory() -> Iterator[dict[str, int]]:
    """Yield a dict that ends up with the block's highest use, in megabytes."""
    process, is_over = psutil.Process(), Event()
    peak = {"host": 0}

    def sample() -> None:
        peak["host"] = max(peak["host"], round(process.memory_info().rss / _MEGABYTE))

    def watch() -> None:
        while not is_over.wait(_SECONDS_BETWEEN_SAMPLES):
            sample()

    if cuda := _cuda_in_use():
        cuda.reset_peak_memory_stats()
    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield peak
    finally:
        is_over.set()
        watcher.join()
    sample()
    if cuda := _cuda_in_use():
        peak["gpu"] = round(cuda.max_memory_allocated() / _MEGABYTE)


def _cuda_in_use() -> Any:
    torch = sys.modules.get("torch")
    return torch.cuda if torch and torch.cuda.is_initialized() else None


@cache
def _processor() -> str:
    # On Linux, platform.processor() gives the architecture at best.
    lines = Path("/proc/cpuinfo").read_text().splitlines() if sys.platform == "linux" else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())
