"""Runs cells on the workers of a Dask scheduler.

With `--scheduler ADDRESS`, which needs the extra `dask`, cells run on Dask workers. No shared disk
is needed: datasets, your own files and a `file.py:Class` method or encoder are sent to the workers,
and the results come back to `--out`. Each worker needs the same BOLT packages, a way to get the
encoder, and one Dask thread, because it runs one cell at a time.

Workers may join and leave, and a lost worker's cell runs on another. Cells are handed only to
workers that exist, so use `cluster.scale` and not `cluster.adapt`. Anyone who can reach a Dask
scheduler can run code on its workers, so turn on TLS on a shared network.
"""

import logging
import warnings
from collections.abc import Hashable, Sequence
from concurrent.futures import CancelledError, Future
from typing import Any

from bolt_core.benchmark.cell import Cell, PinnedDataset
from bolt_core.benchmark.work import Finished, failure, run_cell
from bolt_core.benchmark.workers import Workers
from bolt_core.errors import BoltError, first_line, raised_at
from bolt_core.registry import require_extra

logger = logging.getLogger("bolt")

_LOST = "The Dask scheduler stopped answering. Finished cells are saved: run again to resume."


class DaskWorkers(Workers):
    def __init__(self, address: object) -> None:
        require_extra("dask", "--scheduler", "distributed")
        from distributed import Client
        from distributed.comm import resolve_address

        try:
            # A client that is given a malformed address hangs when it is deleted.
            if isinstance(address, str):
                resolve_address(address)
            self._client: Any = Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise BoltError(f"No Dask scheduler at {address}: {first_line(error)}") from None
        self._dataset: dict[str, Any] = {}

    def available(self) -> Sequence[Hashable]:
        """Asked each time, because a queue such as Slurm's brings and takes workers."""
        self._check_link()
        try:
            if not (workers := list(self._client.nthreads())):
                logger.info("Waiting for a Dask worker.")
                self._client.wait_for_workers(1)
        except OSError:
            raise BoltError(_LOST) from None
        return workers

    def submit(self, worker: Hashable, cell: Cell, dataset: PinnedDataset) -> Future[Finished]:
        self._check_link()
        if dataset.key not in self._dataset:
            # As a task's argument it stays with the scheduler; scattered, it dies with a worker.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                sent = self._client.submit(_same, dataset, key=f"dataset-{dataset.key}")
            self._dataset = {dataset.key: sent}
        executor = self._client.get_executor(pure=False, workers=[worker], allow_other_workers=True)
        future: Future[Finished] = executor.submit(run_cell, cell, self._dataset[dataset.key])
        return future

    def collect(self, worker: Hashable, cell: Cell, future: Future[Finished]) -> Finished:
        try:
            return future.result()
        except CancelledError:
            raise BoltError(_LOST) from None
        except Exception as error:
            return failure(cell, raised_at(error))

    def close(self) -> None:
        self._client.close()

    def _check_link(self) -> None:
        if self._client.status != "running":
            raise BoltError(_LOST)


def _same(dataset: PinnedDataset) -> PinnedDataset:
    return dataset
