"""Joins concurrent requests into one call of the model."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any, Generic, TypeVar

T = TypeVar("T")
Answers = list[dict[str, Any]]


class Batcher(Generic[T]):
    """Answers requests in batches. A batch is whatever arrived during the one before."""

    def __init__(self, answer: Callable[[list[T]], Answers], batch: int) -> None:
        #: The cost of the requests that are waiting or being answered.
        self.queued = 0
        self._answer = answer
        self._batch = batch
        self._waiting: deque[tuple[list[T], int, asyncio.Future[Answers]]] = deque()
        self._thread = ThreadPoolExecutor(1)
        self._worker: asyncio.Task[None] | None = None

    async def __call__(self, items: list[T], cost: int) -> Answers:
        """An answer for each item. `cost` is their work, counted in plain texts."""
        answers: asyncio.Future[Answers] = asyncio.get_running_loop().create_future()
        self._waiting.append((items, cost, answers))
        self.queued += cost
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await answers

    async def _work(self) -> None:
        while self._waiting:
            requests = [self._waiting.popleft()]
            cost = requests[0][1]
            while self._waiting and cost + self._waiting[0][1] <= self._batch:
                requests.append(self._waiting.popleft())
                cost += requests[-1][1]
            items = [item for asked, _, _ in requests for item in asked]
            try:
                loop = asyncio.get_running_loop()
                answers = iter(await loop.run_in_executor(self._thread, self._answer, items))
            except Exception as error:
                for *_, future in requests:
                    if not future.done():
                        future.set_exception(error)
            else:
                for asked, _, future in requests:
                    own = list(islice(answers, len(asked)))
                    if not future.done():
                        future.set_result(own)
            self.queued -= cost
