"""Measures the memory that neighbour search and Sinkhorn take on many rows. Prints JSON lines."""

import argparse
import json
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import torch

from bolt_encoders.neighbours import nearest_others
from bolt_gcd.published.sinkhorn import sinkhorn


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6


def added_megabytes(part: str, rows: int, columns: int) -> int:
    """How far the process's peak rises above what it was with the input in hand."""
    values = np.random.default_rng(0).standard_normal((rows, columns), dtype=np.float32)
    before = peak_megabytes()
    if part == "neighbours":
        nearest_others(values, 50)
    else:
        sinkhorn(torch.as_tensor(values))
    return round(peak_megabytes() - before)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    rows = parser.parse_args().rows
    for part, columns in (("sinkhorn", 150), ("neighbours", 16)):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            added = process.submit(added_megabytes, part, rows, columns).result()
        record = {"part": part, "rows": rows, "columns": columns, "added_megabytes": added}
        print(json.dumps(record), flush=True)


if __name__ == "__main__":
    main()
