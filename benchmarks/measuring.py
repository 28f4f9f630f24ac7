"""What the benchmark scripts share."""

import json
import subprocess
import sys
from collections.abc import Callable
from time import perf_counter, sleep
from typing import Any

import psutil

from bolt_core import Rows
from bolt_core.benchmark.machine import hardware

INTENT_SETS = ("banking", "clinc", "stackoverflow", "hwu", "mcid")


def emit(**record: object) -> None:
    """Print one line of a file in results/."""
    print(json.dumps({**record, "hardware": hardware()}), flush=True)


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    started = perf_counter()
    return work(*arguments, **options), round(perf_counter() - started, 3)


def command(*arguments: object) -> dict[str, float]:
    """The seconds and peak memory of one `bolt` command, start-up included."""
    started = perf_counter()
    line = [sys.executable, "-m", "bolt_core", *map(str, arguments)]
    peak = 0
    with psutil.Popen(line, stdout=subprocess.DEVNULL) as process:
        # Sampled, because the kernel's own peak for a child starts at its parent's size.
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            sleep(0.01)
    if process.returncode:
        raise SystemExit(f"Failed: {line}")
    return {"seconds": round(perf_counter() - started, 2), "megabytes": peak // 10**6}


def distinct_pairs(*parts: Rows) -> list[tuple[str, str]]:
    return list(
        {t: label for p in parts for t, label in zip(p.texts, p.labels, strict=True)}.items()
    )


def as_table(pairs: list[tuple[str, str]]) -> dict[str, list[str]]:
    return {"text": [text for text, _ in pairs], "label": [label for _, label in pairs]}


def parts_asked(parts: dict[str, Callable[[], None]]) -> None:
    """Run the parts named on the command line, or all."""
    if unknown := set(sys.argv[1:]) - set(parts):
        raise SystemExit(f"No part is called {unknown.pop()}. Choose from: {', '.join(parts)}.")
    for name in sys.argv[1:] or parts:
        parts[name]()
