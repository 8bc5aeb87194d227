"""One thread runs the models, and the requests that arrive together reach it as one batch."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_LULL = 0.01
"""Seconds without a new request after which a batch starts."""


class OverloadedError(Exception):
    """The queue is full."""


@dataclass(eq=False)
class _Job:
    work: Callable[[Sequence[Any]], Sequence[Any]]
    item: Any
    most: int
    abandoned: Callable[[], Awaitable[bool]]
    result: asyncio.Future[Any]


class Batcher:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.waiting: list[_Job] = []
        self.thread = ThreadPoolExecutor(1, "factspan-models")
        self._draining: asyncio.Task[None] | None = None
        self._crowded = True
        """Whether the last batch saw several clients. A lone one has nobody to wait for."""

    async def submit(
        self,
        work: Callable[[Sequence[T]], Sequence[R]],
        item: T,
        most: int,
        abandoned: Callable[[], Awaitable[bool]],
    ) -> R:
        """The result of `work` for `item`, in a batch of up to `most` items that wait for the same work."""
        if len(self.waiting) >= self.capacity:
            raise OverloadedError
        result: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        self.waiting.append(_Job(work, item, most, abandoned, result))
        if not self._draining or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await result

    async def _drain(self) -> None:
        while self.waiting:
            first, seen = self.waiting[0], 0
            # Without this pause the quickest client runs alone, and batches stay split from then on.
            while self._crowded and seen < len(self.waiting) < first.most:
                seen = len(self.waiting)
                await asyncio.sleep(_LULL)
            batch = [job for job in self.waiting if job.work == first.work][: first.most]
            self.waiting = [job for job in self.waiting if job not in batch]
            for job in batch:
                if await job.abandoned():
                    _settle(job, ConnectionAbortedError())
            await self._run([job for job in batch if not job.result.done()])
            self._crowded = len(batch) + len(self.waiting) > 1

    async def _run(self, batch: list[_Job]) -> None:
        """A batch that fails is halved until the item at fault stands alone."""
        if not batch:
            return
        try:
            done = self.thread.submit(batch[0].work, [job.item for job in batch])
            outcomes = list(zip(batch, await asyncio.wrap_future(done), strict=True))
        except Exception as error:
            outcomes = [(batch[0], error)] if len(batch) == 1 else []
        for job, outcome in outcomes:
            _settle(job, outcome)
        if not outcomes:
            await self._run(batch[: len(batch) // 2])
            await self._run(batch[len(batch) // 2 :])


def _settle(job: _Job, outcome: object) -> None:
    if job.result.cancelled():
        return
    if isinstance(outcome, Exception):
        job.result.set_exception(outcome)
    else:
        job.result.set_result(outcome)
