"""Hands cells to workers, and keeps the cells of a group on one of them."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import groupby

from bolt_core.benchmark.cell import Cell, PinnedDataset
from bolt_core.benchmark.work import Finished

_SECONDS_BETWEEN_LOOKS_FOR_WORKERS = 1


class Workers(ABC):
    """Each worker runs one cell at a time."""

    @abstractmethod
    def available(self) -> Sequence[Hashable]: ...

    @abstractmethod
    def submit(self, worker: Hashable, cell: Cell, dataset: PinnedDataset) -> Future[Finished]: ...

    @abstractmethod
    def collect(self, worker: Hashable, cell: Cell, future: Future[Finished]) -> Finished:
        """The future's result, or a failure if the cell took its worker down."""

    @abstractmethod
    def close(self) -> None: ...

    def run(
        self,
        cells: Sequence[Cell],
        datasets: Mapping[str, PinnedDataset],
        done_elsewhere: Callable[[Cell], Finished | None],
    ) -> Iterator[tuple[Cell, Finished]]:
        groups = deque(deque(group) for _, group in groupby(cells, lambda cell: cell.group))
        queues: dict[Hashable, deque[Cell]] = {}
        running: dict[Future[Finished], tuple[Hashable, Cell]] = {}

        def next_cell(worker: Hashable) -> Cell | None:
            if not queues.get(worker) and groups:
                queues[worker] = groups.popleft()
            if queues.get(worker):
                return queues[worker].popleft()
            longest = max(queues.values(), key=len, default=None)
            return longest.pop() if longest else None

        def feed(worker: Hashable) -> list[tuple[Cell, Finished]]:
            """Start the worker's next cell, and return those that turned out to be done."""
            passed = []
            while cell := next_cell(worker):
                if not (finished := done_elsewhere(cell)):
                    future = self.submit(worker, cell, datasets[cell.outline["dataset"]])
                    running[future] = (worker, cell)
                    break
                passed.append((cell, finished))
            return passed

        while running or groups or any(queues.values()):
            busy = {worker for worker, _ in running.values()}
            for worker in self.available():
                if worker not in busy:
                    yield from feed(worker)
            for future in wait(running, _SECONDS_BETWEEN_LOOKS_FOR_WORKERS, FIRST_COMPLETED).done:
                worker, cell = running.pop(future)
                finished = self.collect(worker, cell, future)
                # Fed first, it works while its last result is being written.
                yield from [(cell, finished), *feed(worker)]
