"""Runs cells in worker processes on this machine.

`--jobs N` starts N worker processes, at most one for each core, and divides the cores among them.
On a machine with NVIDIA GPUs, each job gets one GPU, so N is lowered to their number.
`--jobs-per-gpu` lets small models share a GPU, and an empty `CUDA_VISIBLE_DEVICES` keeps every job
on the CPU. No port is opened.

Cells with the same rows and encoder run on one worker, one after another, so that methods which
share a trained stage find it in the cache.
"""

import logging
import os
import shutil
import signal
import subprocess
from collections.abc import Hashable, Sequence
from concurrent.futures import Future
from threading import Thread
from time import sleep

import psutil
from loky import BrokenProcessPool, ProcessPoolExecutor, cpu_count

from bolt_core import progress
from bolt_core.benchmark.cell import Cell, PinnedDataset
from bolt_core.benchmark.work import Finished, failure, run_cell
from bolt_core.benchmark.workers import Workers
from bolt_core.errors import BoltError

logger = logging.getLogger("bolt")

_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
# loky takes growth for a leak and starts a new worker, which would not hold the dataset.
_NEVER_RECYCLED = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}
_SECONDS_BETWEEN_LOOKS_AT_PARENT = 0.2
_held: dict[str, PinnedDataset] = {}


class LocalWorkers(Workers):
    """Each has a pool to itself, so a crash is known to be its cell's and stops no other."""

    def __init__(self, environments: Sequence[dict[str, str]]) -> None:
        self._environments: dict[Hashable, dict[str, str]] = dict(enumerate(environments))
        self._pools: dict[Hashable, ProcessPoolExecutor] = {}
        self._holding: dict[Hashable, str] = {}

    def available(self) -> Sequence[Hashable]:
        return list(self._environments)

    def submit(self, worker: Hashable, cell: Cell, dataset: PinnedDataset) -> Future[Finished]:
        if worker not in self._pools:
            environment = self._environments[worker] | _NEVER_RECYCLED
            self._pools[worker] = ProcessPoolExecutor(
                1, initializer=_start, initargs=(os.getpid(),), env=environment
            )
        is_held = self._holding.get(worker) == dataset.key
        self._holding[worker] = dataset.key
        future: Future[Finished] = self._pools[worker].submit(
            _run, cell, None if is_held else dataset
        )
        return future

    def collect(self, worker: Hashable, cell: Cell, future: Future[Finished]) -> Finished:
        try:
            return future.result()
        except BrokenProcessPool as error:
            self._pools.pop(worker).shutdown(kill_workers=True)
            del self._holding[worker]
            return failure(cell, "Its process died, perhaps for lack of memory.", str(error))

    def close(self) -> None:
        for pool in self._pools.values():
            pool.shutdown(kill_workers=True)


def share_machine(jobs: int, jobs_per_gpu: int) -> list[dict[str, str]]:
    """An environment for each worker, which gives it its share of the cores and a GPU."""
    if min(jobs, jobs_per_gpu) < 1:
        raise BoltError("--jobs and --jobs-per-gpu must be at least 1.")
    cores, gpus = cpu_count(), _gpus() if jobs > 1 else []
    if jobs > cores:
        logger.warning("Running %d jobs, not %d, because each job needs a core.", cores, jobs)
        jobs = cores
    if gpus and jobs > (most := len(gpus) * jobs_per_gpu):
        logger.warning("Running %d jobs, not %d. To share a GPU, raise --jobs-per-gpu.", most, jobs)
        jobs = most
    asked = os.environ.get("OMP_NUM_THREADS", "")
    threads = min(cores // jobs, int(asked) if asked.isdigit() and int(asked) else cores)
    limits = dict.fromkeys(_THREAD_LIMITS, str(threads))
    return [
        limits | ({"CUDA_VISIBLE_DEVICES": gpus[job % len(gpus)]} if gpus else {})
        for job in range(jobs)
    ]


def _gpus() -> list[str]:
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if listed is None and shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        answer = subprocess.run(query, capture_output=True, text=True, check=False)
        listed = ",".join(answer.stdout.split()) if answer.returncode == 0 else ""
    return [gpu for gpu in (listed or "").split(",") if gpu not in ("", "-1")]


def _start(parent: int) -> None:
    def end_with_parent() -> None:
        # A killed parent keeps its id until it is reaped, but its children are adopted at once.
        while os.getppid() == parent and psutil.pid_exists(parent):
            sleep(_SECONDS_BETWEEN_LOOKS_AT_PARENT)
        os._exit(1)

    # Ctrl-C, the terminal's bar and standard output are all the parent's.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    progress.hide()
    os.dup2(2, 1)
    Thread(target=end_with_parent, daemon=True).start()


def _run(cell: Cell, dataset: PinnedDataset | None) -> Finished:
    if dataset is not None:
        _held["dataset"] = dataset
    return run_cell(cell, _held["dataset"])
