"""Joins concurrent requests into one call of the model."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

Answers = list[dict[str, Any]]


class Batcher:
    """It never waits for company: a batch is whatever arrived during the one before."""

    def __init__(self, answer: Callable[[list[str]], Answers], batch: int) -> None:
        #: Texts that are waiting or being scored.
        self.queued = 0
        self._answer = answer
        self._batch = batch
        self._waiting: deque[tuple[list[str], asyncio.Future[Answers]]] = deque()
        self._thread = ThreadPoolExecutor(1)
        self._worker: asyncio.Task[None] | None = None

    async def __call__(self, texts: list[str]) -> Answers:
        answers: asyncio.Future[Answers] = asyncio.get_running_loop().create_future()
        self._waiting.append((texts, answers))
        self.queued += len(texts)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await answers

    async def _work(self) -> None:
        while self._waiting:
            requests = [self._waiting.popleft()]
            texts = list(requests[0][0])
            while self._waiting and len(texts) + len(self._waiting[0][0]) <= self._batch:
                requests.append(self._waiting.popleft())
                texts += requests[-1][0]
            try:
                loop = asyncio.get_running_loop()
                answers = iter(await loop.run_in_executor(self._thread, self._answer, texts))
            except Exception as error:
                for _, future in requests:
                    if not future.done():
                        future.set_exception(error)
            else:
                for asked, future in requests:
                    own = list(islice(answers, len(asked)))
                    if not future.done():
                        future.set_result(own)
            self.queued -= len(texts)
